"""Warning an approver of the calls that would be refused, while those can still be left waiting."""

from collections import Counter
from collections.abc import Collection

from django.http import HttpRequest
from django.utils import timezone

from toolhub.core.policy.callers import Caller
from toolhub.runtime.hub import Hub
from toolhub.runtime.why.together import Forecast
from toolhub.store.queries.calls import calls_in_scope
from toolhub.store.queries.shell import pending_calls
from toolhub.web.views.approvals.outcomes import for_an_approver
from toolhub.web.warnings import warn_first


def warn_of_refusals(
    request: HttpRequest, hub: Hub, actor: Caller, ids: Collection[str], *, edited: bool = False
) -> None:
    warnings = refusals(hub, actor, ids, edited=edited)
    warn_first(request, warnings, heading="Approve anyway?", verb="Approve anyway")


def refusals(hub: Hub, actor: Caller, ids: Collection[str], *, edited: bool = False) -> list[str]:
    """An edit is checked as it is saved, so the arguments that it replaces are left out here."""
    forecast = Forecast(hub.database, hub.registry, hub.feed.reread_people())
    calls = (
        calls_in_scope(pending_calls(timezone.now()), actor)
        .filter(id__in=ids)
        .order_by("id")
        .defer("arguments")
    )
    found = [forecast.obstacle(call, None if edited else call.sealed) for call in calls.iterator(20)]
    causes = Counter(for_an_approver(cause) for cause in found if cause)
    warnings = [f"{_some(count, len(ids))} would be blocked: {cause}" for cause, count in causes.items()]
    if warnings:
        warnings.append(
            "A blocked call does not run, and cannot be approved again. Cancel leaves it waiting."
        )
    return warnings


def _some(count: int, total: int) -> str:
    return "This call" if total == 1 else f"{count:,} of the {total:,} calls"
