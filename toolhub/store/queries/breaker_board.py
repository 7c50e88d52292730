"""Every tool's breaker, those that need attention first."""

from datetime import datetime
from typing import NamedTuple

from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.visible import visible_tools
from toolhub.core.tools.breaker import BreakerConfig, BreakerState, Circuit
from toolhub.store.models import Breaker, Call
from toolhub.store.queries.paging import Page

_RANKS = {BreakerState.OPEN: 0, BreakerState.HALF_OPEN: 1}
_HAS_FAILED, _NEVER_FAILED = 2, 3


class Line(NamedTuple):
    row: Breaker
    circuit: Circuit
    config: BreakerConfig
    failures: int
    is_probing: bool


def breaker_board(
    catalog: Catalog, reader: Caller, now: datetime, *, search: str, state: str, cursor: str, limit: int
) -> Page[Line]:
    failed = set(Breaker.objects.values_list("tool", flat=True))
    keys = []
    for name, entry in visible_tools(catalog, reader).items():
        its_state = catalog.breaker_state(name, now)
        if entry.declaration and search.lower() in name.lower() and state in ("", its_state):
            rank = _RANKS.get(its_state, _HAS_FAILED if name in failed else _NEVER_FAILED)
            keys.append(f"{rank}{name}")
    following = sorted(key for key in keys if key > cursor)
    names = [key[1:] for key in following[:limit]]
    rows = Breaker.objects.in_bulk(names)
    probes = Call.objects.filter(id__in=[row.probe for row in rows.values() if row.probe])
    running = {tool for tool, status in probes.values_list("tool", "status") if status == Status.RUNNING}
    lines = [
        _line(
            rows.get(name) or Breaker(tool=name), catalog.tools[name].settings.breaker, now, name in running
        )
        for name in names
    ]
    return Page(lines, following[limit - 1] if len(following) > limit else None)


def _line(row: Breaker, config: BreakerConfig, now: datetime, is_probing: bool) -> Line:
    circuit = row.circuit.at(now.timestamp())
    return Line(row, circuit, config, circuit.counted_failures(config, now.timestamp()), is_probing)
