"""When tools were last used. A call that a gate refused does not count, and any other does."""

from collections.abc import Collection
from datetime import UTC, datetime

from django.db.models import Case, Max, OuterRef, QuerySet, Subquery, Sum, Value, When

from toolhub.core.history.status import OPEN, Status
from toolhub.store.models import Call, CallTotal, Tool
from toolhub.store.models.calls import first_id_at

_HOUR = 3600
_MANY_REFUSALS = 2000


def last_called(names: Collection[str] | None = None) -> dict[str, datetime]:
    """For these tools, or all. One whose calls retention has deleted is left out: see `never_called`."""
    tools = Tool.objects.all() if names is None else Tool.objects.filter(name__in=names)
    often_refused = _often_refused(names)
    found = _newest(tools.exclude(name__in=often_refused), Call.objects.all())
    return found | _newest_before_refusals(often_refused) if often_refused else found


def never_called(names: Collection[str]) -> set[str]:
    """Those of these tools that nobody has used. The all-time totals remember what retention deletes."""
    if not names:
        return set()
    used = CallTotal.objects.filter(span=0).exclude(status=Status.REFUSED).filter(tool__in=names)
    unused = set(names).difference(used.values_list("tool", flat=True).distinct())
    return unused.difference(last_called(unused)) if unused else unused  # an open call is in no total


def _newest(tools: QuerySet[Tool], calls: QuerySet[Call]) -> dict[str, datetime]:
    """One step down the index for each tool, and one more for each refusal that came later."""
    uses = calls.filter(tool=OuterRef("name")).exclude(status=Status.REFUSED).order_by("-id")
    rows = tools.annotate(at=Subquery(uses.values("created_at")[:1])).values_list("name", "at")
    return {name: at for name, at in rows if at}


def _often_refused(names: Collection[str] | None) -> list[str]:
    totals = CallTotal.objects.filter(span=0, status=Status.REFUSED)
    totals = totals.exclude(tool="") if names is None else totals.filter(tool__in=names)
    sums = totals.values("tool").annotate(calls=Sum("count"))
    return list(sums.filter(calls__gte=_MANY_REFUSALS).values_list("tool", flat=True))


def _newest_before_refusals(names: list[str]) -> dict[str, datetime]:
    """An agent can go on calling a tool that is off. The hourly totals tell where to start looking."""
    hours = CallTotal.objects.filter(span=_HOUR, tool=OuterRef("name")).exclude(status=Status.REFUSED)
    tools = Tool.objects.filter(name__in=names)
    last_hours = tools.annotate(hour=Subquery(hours.order_by("-start").values("start")[:1]))
    ends = [
        When(name=name, then=Value(first_id_at(datetime.fromtimestamp(hour + _HOUR, UTC))))
        for name, hour in last_hours.values_list("name", "hour")
        if hour is not None
    ]
    bounded = tools.annotate(end=Case(*ends, default=Value("")))
    found = _newest(bounded, Call.objects.filter(id__lt=OuterRef("end")))
    # Not filtered by tool: SQLite would read the tool's whole history to find its few open calls.
    for name, at in Call.objects.filter(status__in=OPEN).values_list("tool").annotate(Max("created_at")):
        if name in names:
            found[name] = max(at, found.get(name, at))
    return found
