"""What an approver can do with several cards at once."""

from collections.abc import Collection
from urllib.parse import parse_qsl

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from toolhub.core.errors import AlreadyDecidedError, InvalidInputError, NotFoundError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.hub import Hub
from toolhub.store.queries.calls import CallFilter
from toolhub.store.queries.decisions import approved_since
from toolhub.store.queries.inbox import pending
from toolhub.web import listing
from toolhub.web.doors import action, done
from toolhub.web.views.approvals.outcomes import Choice, settled, summary
from toolhub.web.views.approvals.refusals import warn_of_refusals


@action(Permission.DECIDE)
def approve_selected(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    ids = set(request.POST.getlist("call"))
    warn_of_refusals(request, hub, ids)
    return _decide_each(request, hub, actor, ids, Choice.APPROVE)


@action(Permission.DECIDE)
def deny_selected(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _decide_each(request, hub, actor, set(request.POST.getlist("call")), Choice.DENY)


@action(Permission.DECIDE)
def deny_all(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """Every page of the filter, up to the last call that had been counted when the person asked."""
    wanted = listing.checked(CallFilter, dict(parse_qsl(request.POST.get("filter", ""))))
    through, revision = request.POST.get("through", ""), request.POST.get("revision", "")
    ids = set(pending(wanted, timezone.now()).filter(id__lte=through).values_list("id", flat=True))
    # The person means to stop those too that were approved while the dialog was open.
    if revision.isdecimal() and len(revision) < 19:
        ids.update(each for each in approved_since(int(revision), wanted) if each <= through)
    return _decide_each(request, hub, actor, ids, Choice.DENY)


def _decide_each(
    request: HttpRequest, hub: Hub, actor: Caller, ids: Collection[str], choice: Choice
) -> HttpResponse:
    """Each is a decision of its own, so one that somebody else has taken stops none of the others."""
    if not ids:
        raise InvalidInputError("No waiting call is selected.")
    decide = hub.approvals.deny if choice == Choice.DENY else hub.approvals.approve
    late = set()
    for call_id in sorted(ids):
        try:
            decide(actor, call_id, reason=request.POST.get("reason", ""))
        except (AlreadyDecidedError, NotFoundError):
            late.add(call_id)
    found = settled(ids)
    taken = [each for each in found if each.call.id not in late]
    lines = summary(choice, len(ids), taken, [each for each in found if each.call.id in late])
    if late:
        raise AlreadyDecidedError("\n\n".join(lines))
    return done(request, "\n\n".join(lines), stays=len(lines) > 1)
