"""Deciding on calls that wait."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from django.utils import timezone
from pydantic import TypeAdapter

from toolhub.core.errors import AlreadyDecidedError, ForbiddenError, InvalidArgumentsError, RefusalError
from toolhub.core.history.status import Status
from toolhub.core.policy import judging as policy
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.governed import govern
from toolhub.core.schemas.schema import declared_schema
from toolhub.core.secrets.masking import MASK, holds_mask, unmask
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.values.fields import Prose, checking
from toolhub.core.values.jsonvalues import canonical, checked_copy
from toolhub.runtime.calls.attempt import held_secrets
from toolhub.runtime.calls.lookup import readable_call
from toolhub.store.models import Call
from toolhub.store.transaction import Transaction
from toolhub.store.writes import waiting

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub

_REASON = TypeAdapter(Prose)


def approve(hub: "Hub", actor: Caller, call_id: str, *, reason: str = "", arguments: Any = None) -> Call:
    """Approve a call, with `arguments` in place of its own if they are given."""
    call = decidable(hub, actor, call_id)
    edit = None if arguments is None or call.status != Status.PENDING else _edit(hub, call, arguments)
    text = _reason(reason)
    return _commit(hub, actor, lambda tx: waiting.decide(tx, call.id, approved=True, reason=text, edit=edit))


def deny(hub: "Hub", actor: Caller, call_id: str, *, reason: str = "") -> Call:
    call, text = decidable(hub, actor, call_id), _reason(reason)
    return _commit(hub, actor, lambda tx: waiting.decide(tx, call.id, approved=False, reason=text))


def cancel(hub: "Hub", actor: Caller, call_id: str, *, reason: str = "") -> Call:
    """Withdraw a call that has not started: one's own or, for an approver, anyone's."""
    call, text = hub.read(lambda: readable_call(actor, call_id)), _reason(reason)
    if call.caller_id != actor.id:
        actor.require_over(Permission.DECIDE, call.namespace)
    return _commit(hub, actor, lambda tx: waiting.cancel(tx, call.id, text))


def reveal(hub: "Hub", actor: Caller, call_id: str) -> Any:
    """A pending call's arguments with their secrets. The audit trail records who looked."""
    call = decidable(hub, actor, call_id)
    if call.status != Status.PENDING:
        raise hub.read(lambda: waiting.already_decided(call))
    arguments = hub.vault.unseal(call.sealed)["arguments"] if call.sealed else call.arguments
    hub.commit(actor, lambda tx: waiting.note_revealed(tx, call))
    return arguments


def decidable(hub: "Hub", actor: Caller, call_id: str, permission: Permission = Permission.DECIDE) -> Call:
    actor.require(permission)
    call = hub.read(lambda: readable_call(actor, call_id))
    actor.require_over(permission, call.namespace)
    if actor.namespaces is not None and (entry := hub.refresh().tools.get(call.tool)):
        actor.require_over(permission, entry.settings.namespace)  # the tool may have been moved since
    if actor.is_key and call.caller_id == actor.id:
        raise ForbiddenError("A key never decides its own call.")
    return call


def _reason(reason: str | None) -> str:
    with checking("The reason"):
        return _REASON.validate_python(reason or "").strip()


def _commit(hub: "Hub", actor: Caller, write: Callable[[Transaction], Call | AlreadyDecidedError]) -> Call:
    outcome = hub.commit(actor, write)
    if isinstance(outcome, AlreadyDecidedError):
        raise outcome
    return outcome


def _edit(hub: "Hub", call: Call, edited: Any) -> waiting.Edit | None:
    """Check edited arguments now, so that a slip leaves the call pending. The claim asks every gate again."""
    if not isinstance(edited, dict):
        raise InvalidArgumentsError("The edited arguments must be a JSON object.")
    edited = checked_copy(edited)
    if canonical(edited) == canonical(call.arguments):
        return None
    if not call.sealed:
        raise InvalidArgumentsError("A running tool's request can be approved or denied, but not edited.")
    sealed, catalog = hub.vault.unseal(call.sealed), hub.refresh()
    arguments = unmask(edited, call.arguments, sealed["arguments"])
    if holds_mask(arguments) and not holds_mask(sealed["arguments"]):
        raise InvalidArgumentsError(
            f"A {MASK} value was moved or changed. Leave it as it was, or type it in full."
        )

    held = hub.registry.governed(call.tool, catalog) if call.owner is None else None
    tool, schema = held or govern(catalog, call.tool), declared_schema(catalog.tools[call.tool].declaration)
    arguments = schema.for_the_tool(schema.repaired(arguments))
    shown, secrets = held_secrets(call, tool.settings, arguments, sealed)
    caller = catalog.keys_by_id.get(call.caller_id) or Caller(call.caller_id, call.caller)
    context = caller.vouched(SelectionContext(**sealed["context"]))
    question = policy.Question(catalog, tool, caller, context, arguments, call.run_id, timezone.now())
    try:
        schema.validate(arguments)
        policy.check_arguments(question)
    except RefusalError as error:  # a tool's own check may quote what the approver has not revealed
        raise type(error)(secrets.scrub(error.message)) from None
    if refusal := policy.apply_rules(question).refusal:
        raise refusal

    if canonical(arguments) == canonical(sealed["arguments"]):
        return None
    return waiting.Edit(shown, hub.vault.seal(sealed | {"arguments": arguments}))
