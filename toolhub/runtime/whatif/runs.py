"""What had started before a recorded call, in its run."""

import time
from bisect import bisect_left
from collections import defaultdict

from toolhub.core.policy.earlier import Start, Started, run_began
from toolhub.store.models import Call
from toolhub.store.queries.started_tools import RunKey, starts_since


class RunHistories:
    """Ask it about calls from the newest to the oldest, and it reads little twice."""

    def __init__(self) -> None:
        self._read: dict[RunKey, tuple[float, dict[str, list[Start]]]] = {}

    def started_before(self, call: Call) -> Started:
        # The calls of one batch start at the same moment, in the order of their ids.
        judged = call.created_at if call.hold_reason else call.started_at or call.ended_at or call.created_at
        own, began = Start(judged.timestamp(), call.id), run_began(call.run_id, judged)
        latest = (
            (tool, starts[before - 1])
            for tool, starts in self._starts(RunKey.of(call), began).items()
            if (before := bisect_left(starts, own))
        )
        return {tool: start for tool, start in latest if start.at >= began}

    def _starts(self, run: RunKey, began: float) -> dict[str, list[Start]]:
        if run not in self._read or began < self._read[run][0]:
            # Twice as far back each time, so that a long history takes few reads.
            since = max(began - (time.time() - began), 0)
            by_tool = defaultdict(list)
            for tool, start in starts_since(run, since):
                by_tool[tool].append(start)
            self._read[run] = (since, by_tool)
        return self._read[run][1]
