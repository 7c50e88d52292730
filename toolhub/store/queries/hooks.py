"""Finding the running call that a coding agent's after-hook speaks of."""

from toolhub.core.history.status import Status
from toolhub.core.hooks.event import ToolEvent
from toolhub.core.policy.users import CallUser
from toolhub.store.models import Call


def running_with_key(key_hash: str) -> Call | None:
    return Call.objects.filter(key_hash=key_hash, status=Status.RUNNING).first()


def running_with_arguments(caller_id: str, user: CallUser, tool: str, event: ToolEvent) -> Call | None:
    """The newest, since an older one may be a call that the agent's own prompt stopped."""
    run = Call.objects.filter(run_id=event.session_id or None, status=Status.RUNNING, caller_id=caller_id)
    for call in run.order_by("-id"):
        if user.is_stated and call.user != user.name:
            continue
        # With the tool in the query, SQLite might read that tool's whole history.
        if call.tool == tool and any(map(event.has_arguments, (call.arguments, call.original_arguments))):
            return call
    return None
