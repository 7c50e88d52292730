"""What a caller is told of a sign-off: how far it has got, and never who gave it."""

from typing import TYPE_CHECKING

from toolhub.core.history.status import Status
from toolhub.core.policy.sign_offs import still_needed
from toolhub.core.tools.results import approvals_as_text

if TYPE_CHECKING:
    from toolhub.store.models import Call


def has_approved_edit(call: "Call") -> bool:
    """Until its sign-offs are met, an edit is only one approver's proposal."""
    is_approved = call.status not in (Status.PENDING, Status.DENIED) and not still_needed(call.tallies)
    return call.original_arguments is not None and is_approved


def approvals_so_far(call: "Call") -> str:
    """A sentence after a space, or nothing for a plain ask."""
    given = len(call.approved_by or ())
    return f" {approvals_as_text(given, given + still_needed(call.tallies))}" if call.sign_offs else ""
