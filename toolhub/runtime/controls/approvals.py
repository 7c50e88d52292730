"""Deciding on calls that wait."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from pydantic import TypeAdapter

from toolhub.core import limits
from toolhub.core.errors import AlreadyDecidedError, ForbiddenError, InvalidArgumentsError, UnavailableError
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller, CallerKind, Permission
from toolhub.core.secrets.masking import MASK, holds_mask, unmask
from toolhub.core.values.fields import Prose, checking
from toolhub.core.values.jsonvalues import canonical, checked_copy
from toolhub.runtime.calls.attempt import held_secrets
from toolhub.runtime.controls.sign_offs import required_of, review_waiting
from toolhub.runtime.database import Database
from toolhub.runtime.gates.order import GATES
from toolhub.runtime.gates.walk import conclude, judge
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.why.held import question_about
from toolhub.store.models import Call
from toolhub.store.queries.calls import readable_call
from toolhub.store.transaction import Transaction
from toolhub.store.writes import decisions, waiting
from toolhub.store.writes.decisions import Edit, Required

_REASON = TypeAdapter(Prose)
T = TypeVar("T")


class Approvals:
    def __init__(self, database: Database, registry: Toolset) -> None:
        self._database = database
        self._registry = registry
        database.after_change = partial(review_waiting, database, registry)

    def approve(
        self,
        actor: Caller,
        call_id: str,
        *,
        reason: str = "",
        arguments: Any = None,
        edits: int | None = None,
    ) -> Call:
        """Approve a call, with `arguments` in place of its own if they are given.

        `edits` is how often it had been edited when the approver read it. A sign-off may leave it pending.
        """
        call, text = decidable(self._database, actor, call_id), _reason(reason)
        if edits is not None and edits != (call.edits or 0) and call.status == Status.PENDING:
            raise self._database.read(lambda: decisions.edited_meanwhile(call))
        edit = None if arguments is None or call.status != Status.PENDING else self._edit(call, arguments)

        def write(revision: int, required: Required, tx: Transaction) -> Call | AlreadyDecidedError | None:
            if revision < tx.gate:
                return None
            return decisions.approve(tx, call.id, required, edits=call.edits or 0, reason=text, edit=edit)

        catalog = self._database.catalog
        for _ in range(limits.MOST_VERDICTS):
            seal = edit.sealed if edit else call.sealed
            required = required_of(self._database, self._registry, catalog, call, seal)
            if approved := self._commit(actor, partial(write, catalog.revision, required)):
                return approved
            catalog = self._database.refresh()
        raise UnavailableError("The settings are changing too fast to decide on this call.", retry_after=1)

    def deny(self, actor: Caller, call_id: str, *, reason: str = "") -> Call:
        call, text = decidable(self._database, actor, call_id), _reason(reason)
        return self._commit(actor, lambda tx: decisions.deny(tx, call.id, text))

    def cancel(self, actor: Caller, call_id: str, *, reason: str = "") -> Call:
        """Withdraw a call that has not started: one's own or, for an approver, anyone's."""
        call, text = self._database.read(lambda: readable_call(actor, call_id)), _reason(reason)
        if call.caller_id != actor.id:
            actor.require_over(Permission.DECIDE, call.namespace)
        return self._commit(actor, lambda tx: waiting.cancel(tx, call.id, text))

    def reveal(self, actor: Caller, call_id: str) -> Any:
        """A pending call's arguments with their secrets. The audit trail records who looked."""
        call = decidable(self._database, actor, call_id)
        if call.status != Status.PENDING:
            raise self._database.read(lambda: waiting.already_decided(call))
        arguments = self._database.vault.unseal(call.sealed)["arguments"] if call.sealed else call.arguments
        self._database.commit(actor, lambda tx: waiting.note_revealed(tx, call))
        return arguments

    def _commit(self, actor: Caller, write: Callable[[Transaction], T | AlreadyDecidedError]) -> T:
        outcome = self._database.commit(actor, write)
        if isinstance(outcome, AlreadyDecidedError):
            raise outcome
        return outcome

    def _edit(self, call: Call, edited: Any) -> Edit | None:
        """Check edited arguments now, so that a slip leaves the call pending. The claim asks again."""
        if not isinstance(edited, dict):
            raise InvalidArgumentsError("The edited arguments must be a JSON object.")
        edited = checked_copy(edited)
        if canonical(edited) == canonical(call.arguments):
            return None
        if not call.sealed:
            raise InvalidArgumentsError("A running tool's request can be approved or denied, but not edited.")
        sealed, catalog = self._database.vault.unseal(call.sealed), self._database.refresh()
        arguments = unmask(edited, call.arguments, sealed["arguments"])
        if holds_mask(arguments) and not holds_mask(sealed["arguments"]):
            raise InvalidArgumentsError(
                f"A {MASK} value was moved or changed. Leave it as it was, or type it in full."
            )

        question = question_about(self._database, self._registry, catalog, call, sealed)
        question.arguments = arguments = question.schema.for_the_tool(question.schema.repaired(arguments))
        shown, secrets = held_secrets(call, question.tool.settings, arguments, sealed)
        verdict = judge(question, [gate for gate in GATES if gate.reads_arguments], approved=True)
        if refusal := self._database.read(lambda: conclude(question, verdict, approved=True)).refusal:
            raise refusal.scrubbed(secrets)

        if canonical(arguments) == canonical(sealed["arguments"]):
            return None
        return Edit(shown, self._database.vault.seal(sealed | {"arguments": arguments}))


def decidable(
    database: Database, actor: Caller, call_id: str, permission: Permission = Permission.DECIDE
) -> Call:
    actor.require(permission)
    call = database.read(lambda: readable_call(actor, call_id))
    actor.require_over(permission, call.namespace)
    if actor.namespaces is not None and (entry := database.refresh().tools.get(call.tool)):
        actor.require_over(permission, entry.settings.namespace)  # the tool may have been moved since
    if actor.kind == CallerKind.KEY and call.caller_id == actor.id:
        raise ForbiddenError("A key never decides its own call.")
    return call


def _reason(reason: str | None) -> str:
    with checking("The reason"):
        return _REASON.validate_python(reason or "").strip()
