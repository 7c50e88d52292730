"""Keeping what each run has started, while a rule reads `earlier`."""

import json

from toolhub.core.policy.earlier import Start, Started
from toolhub.store.models import Call, Rule, StartedTools
from toolhub.store.queries.started_tools import RunKey, kept_tools, recorded_tools
from toolhub.store.transaction import Transaction

_SAVE = """
    INSERT INTO toolhub_startedtools (run, tools, updated_at) VALUES (%s, %s, %s)
    ON CONFLICT (run) DO UPDATE SET tools = excluded.tools, updated_at = excluded.updated_at
"""


class Starts:
    """The runs that one batch touches. It reads each of them once, and `save` writes those that changed."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._started: dict[RunKey, Started] = {}
        self._changed: set[RunKey] = set()

    def started(self, run: RunKey) -> Started:
        if run not in self._started:
            started = kept_tools(self._tx.cursor, run, self._tx.now)
            if started is None:
                started = recorded_tools(run, self._tx.now)
                self._changed.add(run)
            self._started[run] = started
        return self._started[run]

    def note_start(self, run: RunKey, call: Call) -> None:
        """The call has started in this run, or its outcome is given to it again."""
        started = self.started(run)
        # Only an unnamed run forgets, and so needs each tool's latest start.
        if call.tool not in started or not run.run_id:
            self._started[run] = {**started, call.tool: Start(self._tx.now.timestamp(), call.id)}
            self._changed.add(run)

    def save(self) -> None:
        if self._changed:
            now = self._tx.connection.ops.adapt_datetimefield_value(self._tx.now)
            rows = [(run.key, json.dumps(self._started[run]), now) for run in self._changed]
            self._tx.cursor.executemany(_SAVE, rows)


def forget_unless_kept(rule: Rule) -> None:
    """Call it before a rule is saved. With no rule that reads `earlier`, starts have gone unnoted."""
    stored = Rule.objects.filter(test__contains="earlier")
    if rule.as_rule().reads("earlier") and not any(row.as_rule().reads("earlier") for row in stored):
        StartedTools.objects.all().delete()
