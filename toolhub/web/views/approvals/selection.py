"""What an approver can do with several cards at once."""

from collections.abc import Collection
from functools import partial
from urllib.parse import parse_qsl

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from toolhub.core.errors import AlreadyDecidedError, ForbiddenError, InvalidInputError, NotFoundError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.hub import Hub
from toolhub.store.queries.calls import CallFilter
from toolhub.store.queries.decisions import approved_since
from toolhub.web import listing
from toolhub.web.doors import action, done
from toolhub.web.views.approvals.inbox import listed_calls
from toolhub.web.views.approvals.outcomes import Choice, settled, summary
from toolhub.web.views.approvals.refusals import warn_of_refusals


@action(Permission.DECIDE, scoped=True)
def approve_selected(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    ids = set(request.POST.getlist("call"))
    warn_of_refusals(request, hub, actor, ids)
    return _decide_each(request, hub, actor, ids, Choice.APPROVE)


@action(Permission.DECIDE, scoped=True)
def deny_selected(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _decide_each(request, hub, actor, set(request.POST.getlist("call")), Choice.DENY)


@action(Permission.DECIDE, scoped=True)
def deny_all(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """Every page of the filter, up to the last call that had been counted when the person asked."""
    query = dict(parse_qsl(request.POST.get("filter", "")))
    wanted = listing.checked(CallFilter, query)
    through, revision = request.POST.get("through", ""), request.POST.get("revision", "")
    ids = set(
        listed_calls(hub, actor, query, timezone.now())
        .shown.filter(id__lte=through)
        .values_list("id", flat=True)
    )
    # The person means to stop those too that were approved while the dialog was open.
    if revision.isdecimal() and len(revision) < 19:
        ids.update(each for each in approved_since(actor, int(revision), wanted) if each <= through)
    return _decide_each(request, hub, actor, ids, Choice.DENY)


def _decide_each(
    request: HttpRequest, hub: Hub, actor: Caller, ids: Collection[str], choice: Choice
) -> HttpResponse:
    """Each is a decision of its own, so one that somebody else has taken stops none of the others."""
    if not ids:
        raise InvalidInputError("No waiting call is selected.")
    # A tick does not say which edit of a call was read, so an edited one is approved on its own card.
    decide = hub.approvals.deny if choice == Choice.DENY else partial(hub.approvals.approve, edits=0)
    late: dict[str, str] = {}
    unknown = set()
    for call_id in sorted(ids):
        try:
            decide(actor, call_id, reason=request.POST.get("reason", ""))
        except (AlreadyDecidedError, ForbiddenError) as error:
            late[call_id] = error.message
        except NotFoundError:
            unknown.add(call_id)
    found = settled(set(ids) - unknown)
    taken = [each for each in found if each.call.id not in late]
    lines = summary(choice, len(ids), taken, [each for each in found if each.call.id in late], late)
    if late or unknown:
        raise AlreadyDecidedError("\n\n".join(lines))
    return done(request, "\n\n".join(lines), stays=len(lines) > 1)
