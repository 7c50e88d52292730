"""Finding a call's row for someone who asks. These read the database on the calling thread."""

from typing import TYPE_CHECKING

from toolhub.core.errors import NotFoundError
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.store.models import Call, Provision
from toolhub.store.queries.people import caller_by_id

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub


def readable_call(caller: Caller, call_id: str) -> Call:
    call = Call.objects.filter(id=call_id).first()
    if call and (
        call.caller_id == caller.id or (caller.may(Permission.READ) and caller.reaches(call.namespace))
    ):
        return call
    raise NotFoundError(f"There is no call {call_id[:100]!r}.")


def claimable(hub: "Hub", call_id: str) -> tuple[Call, Caller] | None:
    """An approved call and its caller, unless it belongs to a script or only another server has its tool."""
    call = Call.objects.filter(id=call_id, status=Status.APPROVED, owner=None).first()
    if call is None:
        return None
    elsewhere = Provision.objects.filter(tool__name=call.tool, process__serves=True)
    if call.tool not in hub.registry.held and elsewhere.exclude(process=hub.membership.process.id).exists():
        return None
    if call.caller_id.startswith("user:"):
        # Someone who has been removed meanwhile may no longer call.
        return call, caller_by_id(call.caller_id) or Caller(call.caller_id, call.caller, Role.VIEWER)
    return call, Caller(call.caller_id, call.caller)
