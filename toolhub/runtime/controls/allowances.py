"""Allowing a held call's like from its card: an expiring rule for its tool, its caller and its user."""

import json
from datetime import timedelta
from typing import Literal

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.rules import Effect
from toolhub.core.secrets.masking import holds_mask
from toolhub.runtime.controls.approvals import decidable
from toolhub.runtime.database import Database
from toolhub.runtime.gates.approval import ApprovalGate
from toolhub.store.models import Call, Rule
from toolhub.store.writes import rules

Span = Literal["run", "hour"]

# Nothing tells the hub that a run has ended, so a run's allowance ends after a day.
_SPANS = {"run": (timedelta(days=1), "one run"), "hour": (timedelta(hours=1), "an hour")}
_LONGEST_USER = 200


def spans_for(database: Database, call: Call) -> tuple[Span, ...]:
    """The allowances that would work for this call: `allow` waives only `requires_approval`."""
    if _why_not_waivable(database, call):
        return ()
    return ("run", "hour") if call.run_id else ("hour",)


def allow_like(database: Database, actor: Caller, call_id: str, span: str) -> Rule:
    """Let a held call's caller use its tool unasked, in its run or for an hour. This decides no card."""
    call = decidable(database, actor, call_id, Permission.OPERATE)
    database.refresh()
    if span not in spans_for(database, call):
        raise InvalidInputError(_why_not_allowed(database, call, span))
    length, words = _SPANS[span]
    fields = {
        "effect": Effect.ALLOW,
        "tool": call.tool,
        "caller": call.caller_id,  # a name could be another's later
        "run_id": call.run_id if span == "run" else "",
        "test": _test(call),
        "reason": f"{actor.name} allowed this to {call.caller} for {words}.",
    }
    return database.commit(actor, lambda tx: rules.add_or_extend(tx, fields, tx.now + length))


def for_whom(call: Call) -> str:
    """Whose calls an allowance from this one would let through, as in `for ann`."""
    names = [str(value) for _, value in _bound(call) if value != ""]
    return f"for {' / '.join(dict.fromkeys(names))}" if names else "that name no user"


def _test(call: Call) -> str:
    bound = _bound(call)
    if bound == [("user", "")]:
        return 'user == "" && !has(custom.user)'
    return " && ".join(f"{name} == {json.dumps(value, ensure_ascii=False)}" for name, value in bound)


def _bound(call: Call) -> list[tuple[str, object]]:
    """Programs may tell their users apart by `custom.user`, in place of `user`."""
    custom = (call.context or {}).get("custom", {})
    return [("user", call.user or ""), *([("custom.user", custom["user"])] if "user" in custom else [])]


def _why_not_allowed(database: Database, call: Call, span: str) -> str:
    if span not in _SPANS:
        return f"An allowance is for a 'run' or an 'hour', not {span[:50]!r}."
    return _why_not_waivable(database, call) or "This call names no run. Allow it for an hour instead."


def _why_not_waivable(database: Database, call: Call) -> str:
    if call.action:
        return "A running tool's own request cannot be waived by a rule."
    if not call.hold_reason:
        return "This call was not held for approval, so there is nothing to waive."
    if call.held_by not in (None, ApprovalGate.name):
        return f"The gate {call.held_by!r} held this call, and no rule waives that."
    if call.sign_offs:
        return "This call needs a sign-off, and no rule waives that."
    if call.rule:
        return (
            f"Rule {call.rule_id} decided this call, and `allow` does not beat it. Change that rule instead."
        )
    if not database.catalog.caller(call.caller_id, call.caller).trusted and _states_a_user(database, call):
        return f"An allowance is for one user, and the key {call.caller!r} is not trusted to say who that is."
    if any(holds_mask(value) or len(str(value)) > _LONGEST_USER for _, value in _bound(call)[1:]):
        return "An allowance is for one user, and this call's `custom.user` is hidden or too long for a rule."
    return ""


def _states_a_user(database: Database, call: Call) -> bool:
    if call.user or not call.stated_hash:
        return call.made_for.is_stated
    # Only the seal keeps the `custom` that an untrusted key sent.
    seal = database.read(lambda: call.sealed)
    return "user" in database.vault.unseal_or_empty(seal or "").get("context", {}).get("custom", {})
