"""Finding runs, the one that called last first."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import Q
from pydantic import BaseModel

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, NotFoundError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Stop
from toolhub.core.values.jsonvalues import compact
from toolhub.store.models import Call, Run
from toolhub.store.models.calls import first_id_at
from toolhub.store.queries.paging import Page

SEARCH_DEPTH = 10_000
PAUSE = timedelta(seconds=limits.RUN_PAUSE_SECONDS)
_EPOCH = datetime.fromtimestamp(0, UTC)
_TICK = timedelta(microseconds=1)
_SLACK = timedelta(minutes=5)  # a call that is slow to be admitted may be older than its run's first


class RunFilter(BaseModel):
    """Names match exactly."""

    run_id: str | None = None
    user: str | None = None
    caller: str | None = None
    stopped: bool | None = None

    @property
    def conditions(self) -> list[Q]:
        """The one that is likely to match least comes first. Each has an index."""
        named = [
            Q(**{name: value}) for name in ("run_id", "user", "caller") if (value := getattr(self, name))
        ]
        if self.stopped is None:
            return named
        return [Q(stopped_at__isnull=False), *named] if self.stopped else [*named, Q(stopped_at=None)]


def find_runs(reader: Caller, wanted: RunFilter, cursor: str | None, limit: int) -> Page[Run]:
    """A page that is short, yet has a cursor, is a search that stopped there to stay quick."""
    conditions = wanted.conditions
    if not reader.may(Permission.READ):
        conditions += [Q(caller=reader.name), Q(caller_id=reader.id)]  # the name has the index
    latest = Run.objects.filter(*conditions[:1], *_before(cursor)).order_by("-last_at", "-id")
    floor = None
    if len(conditions) > 1 or not reader.reaches(None):
        # No index covers a combination or a scope, so sift the latest matches of the first condition.
        floor = next(iter(latest.only("last_at")[SEARCH_DEPTH - 1 : SEARCH_DEPTH]), None)
        sifted = Run.objects.filter(id__in=latest.values("id")[:SEARCH_DEPTH])
        latest = sifted.filter(*conditions[1:], *_may_be_in_scope(reader)).order_by("-last_at", "-id")
    rows = list(latest[: limit + 1])
    last = rows[limit - 1] if len(rows) > limit else floor
    seen = [run for run in rows[:limit] if _narrow(run, reader) and (run.user or not wanted.user)]
    return Page(seen, _cursor(last) if last else None)


def searched_back_to(cursor: str) -> datetime:
    return _EPOCH + int(cursor.partition("-")[0]) * _TICK


def readable_run(reader: Caller, pk: str | int) -> Run:
    """One's own run, or any that one's role may read, with only what one's scope covers."""
    run = Run.objects.filter(pk=pk).first() if re.fullmatch("[0-9]{1,18}", str(pk)) else None
    if run and (run.caller_id == reader.id or reader.may(Permission.READ)) and _narrow(run, reader):
        return run
    raise NotFoundError(
        f"There is no run with the id {str(pk)[:100]!r}. It may be older than the history that is kept. "
        "To find a run by the `run_id` that its caller sent, filter the list of runs."
    )


def run_of(call: Call) -> Run | None:
    if call.run_id:
        return Run.objects.filter(run_id=call.run_id, caller_id=call.caller_id).first()
    unnamed = Run.objects.filter(run_id=None, caller_id=call.caller_id, user=call.user)
    return unnamed.filter(last_at__gt=call.created_at - PAUSE).order_by("last_at").first()


def calls_of(run: Run) -> Q:
    """It names just one column that has an index, so that the database takes the best."""
    if run.run_id:
        return Q(run_id=run.run_id, caller_id=run.caller_id)
    whose = Q(user=run.user) if run.user else Q(caller=run.caller, user=None)
    first, last = first_id_at(run.started_at - _SLACK), first_id_at(run.last_at + _SLACK)
    return whose & Q(run_id=None, caller_id=run.caller_id, id__gte=first, id__lte=last)


def stopped_runs() -> dict[tuple[str, str | None], Stop]:
    rows = Run.objects.filter(stopped_at__isnull=False).defer("counts", "asked")
    return {(run.caller_id, run.run_id): run.stop for run in rows if run.stop}


def _narrow(run: Run, reader: Caller) -> bool:
    """Take out what came with calls that the reader may not see. False if nothing is left."""
    if run.caller_id != reader.id:
        seen: dict[str, Any] = {name: part for name, part in run.counts.items() if reader.reaches(name)}
        if seen != run.counts:
            run.counts, run.asked = seen, None
            if run.run_id:  # without one, all its calls are for the same user
                run.user, run.user_verified, run.has_other_users = None, False, False
    return bool(run.counts)


def _may_be_in_scope(reader: Caller) -> list[Q]:
    """SQLite's LIKE ignores case, so `_narrow` has the last word."""
    if reader.namespaces is None:
        return []
    parts = [Q(counts__contains=f"{compact(name)}:") for name in reader.namespaces]
    return [Q(Q(caller_id=reader.id), *parts, _connector=Q.OR)]


def _cursor(run: Run) -> str:
    return f"{(run.last_at - _EPOCH) // _TICK}-{run.pk}"


def _before(cursor: str | None) -> list[Q]:
    if not cursor:
        return []
    if not re.fullmatch("[0-9]{1,17}-[0-9]{1,18}", cursor):
        raise InvalidInputError(f"The cursor {cursor[:40]!r} is not one that a list of runs gave.")
    moment = searched_back_to(cursor)
    return [Q(last_at__lte=moment), Q(last_at__lt=moment) | Q(id__lt=cursor.partition("-")[2])]
