"""One transaction of the writer: the revision lock, and the events and totals that commit with it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connections, transaction
from django.utils import timezone

from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind, EventTopic, kinds_about
from toolhub.core.history.latency import UNTIMED, bucket_of, fine_bucket_of
from toolhub.core.policy.callers import SYSTEM, Caller
from toolhub.core.values.jsonvalues import compact, storable
from toolhub.store.disk.watch import DiskWatch
from toolhub.store.hourly_totals import Ending, add_to_hour
from toolhub.store.models import Call, CallTotal, Revision

# No verdict depends on these, so they make nobody decide again.
_UNGATED = frozenset(
    kinds_about(EventTopic.APPROVAL, EventTopic.PROCESS, EventTopic.NOTIFICATION, EventTopic.SUGGESTION)
)
# A restore records thousands, and Django would spend longer on models of them than the database does.
_ADD_EVENT = """
    INSERT INTO toolhub_event (revision, at, kind, name, actor, actor_id, "before", "after", data, process)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
"""
_ADD_TOTALS = """
    INSERT INTO toolhub_calltotal (span, tool, start, status, bucket, count, seconds, fastest, slowest)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)
    ON CONFLICT (span, tool, start, status, bucket) DO UPDATE
    SET count = toolhub_calltotal.count + excluded.count,
        seconds = toolhub_calltotal.seconds + excluded.seconds,
        fastest = CASE WHEN excluded.fastest < toolhub_calltotal.fastest
            THEN excluded.fastest ELSE toolhub_calltotal.fastest END,
        slowest = CASE WHEN excluded.slowest > toolhub_calltotal.slowest
            THEN excluded.slowest ELSE toolhub_calltotal.slowest END
"""


class Transaction:
    def __init__(self, process: str, disk: DiskWatch) -> None:
        self.process = process
        self.disk = disk
        disk.begin_batch()
        self.actor: Caller = SYSTEM
        self.connection = connections["default"]
        self.cursor = self.connection.cursor()
        # SQLite has taken its lock already, with BEGIN IMMEDIATE.
        lock = " FOR UPDATE" if self.connection.vendor == "postgresql" else ""
        self.cursor.execute(f'SELECT "current", gate FROM toolhub_revision WHERE id = 1{lock}')
        self._first_revision, self.gate = self.cursor.fetchone()
        self.now = timezone.now()
        self.events: list[Event] = []
        self._ended: list[tuple[str, str, float | None, Ending | None]] = []

    @property
    def revision(self) -> int:
        return int(self._first_revision) + len(self.events)

    def record(
        self, kind: EventKind, name: str, /, before: Any = None, after: Any = None, **data: Any
    ) -> None:
        """Take the next revision and note who changed what."""
        self.events.append(
            Event(
                revision=self.revision + 1,
                at=self.now,
                kind=kind.value,
                name=name,
                actor=self.actor.name,
                actor_id=self.actor.id,
                before=before,
                after=after,
                data=data,
                process=self.process,
            )
        )
        if kind not in _UNGATED:
            self.gate = self.revision  # at once, for the verdicts that come later in this transaction

    def check_writable(self) -> None:
        self.cursor.execute("UPDATE toolhub_revision SET gate = gate")

    def count(self, tool: str, status: str, seconds: float | None = 0, *, call: Call | None = None) -> None:
        """Add an ended call to the totals of `now`. An empty `tool` counts only toward all tools together.

        With its `call`, it also counts toward its caller, and toward what blocked it.
        """
        self._ended.append((tool, status, seconds, Ending(call, status, self.actor) if call else None))

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        events, ended, gate = len(self.events), len(self._ended), self.gate
        try:
            with transaction.atomic():
                yield
        except BaseException:
            del self.events[events:], self._ended[ended:]
            self.gate = gate
            raise

    def flush(self) -> None:
        if self.events:
            self.cursor.executemany(_ADD_EVENT, self._event_rows())
            Revision.objects.update(current=self.revision, gate=self.gate)
        if self._ended:
            self.cursor.executemany(_ADD_TOTALS, self._totals())
            add_to_hour(self.cursor, self.now, (ending for *_, ending in self._ended if ending))
        self.cursor.close()

    def _event_rows(self) -> list[tuple[Any, ...]]:
        at = self.connection.ops.adapt_datetimefield_value(self.now)
        return [
            (
                *(each.revision, at, each.kind, storable(each.name), storable(each.actor)),
                each.actor_id and storable(each.actor_id),
                None if each.before is None else compact(each.before),
                None if each.after is None else compact(each.after),
                compact(each.data) if each.data else "{}",
                self.process,
            )
            for each in self.events
        ]

    def _totals(self) -> list[tuple[Any, ...]]:
        """Those of all time feed /metrics, and have its buckets. The others feed percentiles."""
        coarse, fine = defaultdict(list), defaultdict(list)
        for tool, status, seconds, _ in self._ended:
            wide, narrow = (
                (UNTIMED, UNTIMED) if seconds is None else (bucket_of(seconds), fine_bucket_of(seconds))
            )
            for subject in {tool, ""}:
                coarse[subject, str(status), wide].append(seconds or 0)
                fine[subject, str(status), narrow].append(seconds or 0)
        moment = int(self.now.timestamp())
        spans = [(0, 0, coarse), *((span, moment - moment % span, fine) for span in CallTotal.SPANS)]
        return [
            (span, tool, start, status, bucket, len(times), sum(times), min(times), max(times))
            for span, start, groups in spans
            for (tool, status, bucket), times in groups.items()
        ]
