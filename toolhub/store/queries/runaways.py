"""The callers whose refusals are coming so fast that they are only counted."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from toolhub.core import limits
from toolhub.core.policy.callers import Caller, CallerKind
from toolhub.core.policy.catalog import Catalog
from toolhub.store.models import Call
from toolhub.store.models.calls import first_id_at
from toolhub.store.queries.calls import calls_in_scope

_LATELY = timedelta(minutes=10)
_SHOWN = ("caller", "caller_id", "error_message", "repeats", "repeated_at")


@dataclass
class Runaway:
    commonest: Call  # the row that counts most
    refusals: int
    last_at: datetime


def runaways(catalog: Catalog, reader: Caller, now: datetime) -> list[Runaway]:
    """Those of the last ten minutes, the worst first. A key that has been revoked needs nothing more."""
    first = first_id_at(now - _LATELY - timedelta(seconds=limits.REPEATS_SECONDS))
    rows = Call.objects.filter(repeat_cause__isnull=False, id__gte=first, repeated_at__gte=now - _LATELY)
    found: dict[str, Runaway] = {}
    for row in calls_in_scope(rows, reader).only(*_SHOWN).order_by("-repeats"):
        if row.caller_kind == CallerKind.KEY and row.caller_id not in catalog.keys_by_id:
            continue
        assert row.repeats
        assert row.repeated_at
        runaway = found.setdefault(row.caller_id, Runaway(row, 0, row.repeated_at))
        runaway.refusals += row.repeats + 1
        runaway.last_at = max(runaway.last_at, row.repeated_at)
    return sorted(found.values(), key=lambda each: -each.refusals)
