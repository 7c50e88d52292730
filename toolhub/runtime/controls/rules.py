"""Rules: writing them, trying them on the recorded calls first, and allowing a call's like from its card."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any, Literal

from django.utils import timezone

from toolhub.core import expressions
from toolhub.core.errors import InvalidInputError, NotFoundError, suggestion, unknown_tool
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.replay import USUAL_CALLS, Replay
from toolhub.core.policy.rule_specs import RuleSpec
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.values.fields import checking
from toolhub.runtime.controls.approvals import decidable
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.database import Database
from toolhub.runtime.gates.approval import ApprovalGate
from toolhub.runtime.whatif import replay as whatif
from toolhub.store import models
from toolhub.store.queries.rules import rule_row
from toolhub.store.transaction import Transaction
from toolhub.store.writes import rules

Span = Literal["run", "hour"]

# Nothing tells the hub that a run has ended, so a run's allowance ends after a day.
_SPANS = {"run": (timedelta(days=1), "one run"), "hour": (timedelta(hours=1), "an hour")}


def visible_rules(database: Database, actor: Caller) -> list[models.Rule]:
    """The rules that can reach a tool in the actor's scope, oldest first."""
    actor.require(Permission.READ)
    catalog, rows = database.refresh(), database.read(lambda: list(models.Rule.objects.all()))
    return [
        row for row in rows if (home := _namespace_of(catalog, row.as_rule())) is None or actor.reaches(home)
    ]


def add_rule(database: Database, actor: Caller, spec: Mapping[str, Any]) -> models.Rule:
    actor.require(Permission.OPERATE)
    catalog = database.refresh()
    fields = _checked(catalog, actor, None, spec)
    _authorise(catalog, actor, Rule(**fields))
    return database.commit(actor, lambda tx: rules.add(tx, fields))


def change_rule(database: Database, actor: Caller, rule_id: int, changes: Mapping[str, Any]) -> models.Rule:
    """What is left out keeps its value."""
    actor.require(Permission.OPERATE)
    catalog = database.refresh()
    fields = _checked(catalog, actor, _stored(catalog, rule_id), changes)
    return _commit(database, actor, rule_id, fields, lambda tx: rules.change(tx, rule_id, fields))


def remove_rule(database: Database, actor: Caller, rule_id: int) -> models.Rule:
    actor.require(Permission.OPERATE)
    return _commit(database, actor, rule_id, {}, lambda tx: rules.remove(tx, rule_id))


def try_rule(
    database: Database,
    actor: Caller,
    spec: Mapping[str, Any] | None,
    rule_id: int | None = None,
    last: int = USUAL_CALLS,
) -> Replay:
    """What-if for a new rule, for changes to the rule `rule_id` or, with no `spec`, for its removal."""
    if spec is None and rule_id is None:
        raise InvalidInputError("What-if needs a draft rule, the id of a rule, or both.")
    catalog = database.refresh()
    old = None if rule_id is None else _stored(catalog, rule_id)
    draft = [rule for rule in catalog.rules if rule is not old]
    if spec is not None:
        draft.append(drafted(catalog, actor, spec, rule_id))
    return whatif.what_if(database, actor, replace(catalog, rules=tuple(draft)), last)


def drafted(catalog: Catalog, actor: Caller, spec: Mapping[str, Any], rule_id: int | None = None) -> Rule:
    """The rule as a save would leave it."""
    old = None if rule_id is None else _stored(catalog, rule_id)
    fields = _checked(catalog, actor, old, spec)
    return replace(old, **fields) if old else Rule(**fields)


def spans_for(call: models.Call) -> tuple[Span, ...]:
    """The allowances that would work for this call: `allow` waives only `requires_approval`."""
    if _why_not_waivable(call):
        return ()
    return ("run", "hour") if call.run_id else ("hour",)


def allow_like(database: Database, actor: Caller, call_id: str, span: str) -> models.Rule:
    """Let a held call's caller use its tool unasked, in its run or for an hour. This decides no card."""
    call = decidable(database, actor, call_id, Permission.OPERATE)
    if span not in spans_for(call):
        raise InvalidInputError(_why_not_allowed(call, span))
    length, words = _SPANS[span]
    fields = {
        "effect": Effect.ALLOW,
        "tool": call.tool,
        "caller": call.caller_id,  # a name could be another's later
        "run_id": call.run_id if span == "run" else "",
        "reason": f"{actor.name} allowed this to {call.caller} for {words}.",
    }
    return database.commit(actor, lambda tx: rules.add_or_extend(tx, fields, tx.now + length))


def _why_not_allowed(call: models.Call, span: str) -> str:
    if span not in _SPANS:
        return f"An allowance is for a 'run' or an 'hour', not {span[:50]!r}."
    return _why_not_waivable(call) or "This call names no run. Allow it for an hour instead."


def _why_not_waivable(call: models.Call) -> str:
    if call.action:
        return "A running tool's own request cannot be waived by a rule."
    if not call.hold_reason:
        return "This call was not held for approval, so there is nothing to waive."
    if call.held_by not in (None, ApprovalGate.name):
        return f"The gate {call.held_by!r} held this call, and no rule waives that."
    if call.rule:
        return (
            f"Rule {call.rule_id} decided this call, and `allow` does not beat it. Change that rule instead."
        )
    return ""


def _stored(catalog: Catalog, rule_id: int) -> Rule:
    rule = next((each for each in catalog.rules if each.id == rule_id), None)
    if rule is None:
        raise NotFoundError(f"There is no rule {rule_id}.")
    return rule


def _checked(catalog: Catalog, actor: Caller, old: Rule | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that `given` sets anew. A name must be known: a typo must not pass for a guard."""
    with checking("The rule"):
        spec = RuleSpec.model_validate({"effect": old.effect, **given} if old else given)
    fields = spec.model_dump(include=set(given) - {"seconds"})
    if spec.seconds is not None:
        if spec.expires_at:
            raise InvalidInputError("Give the rule `expires_at` or `seconds`, not both.")
        fields["expires_at"] = timezone.now() + timedelta(seconds=spec.seconds)
    fields = {name: value for name, value in fields.items() if not old or value != getattr(old, name)}
    if fields.get("test"):
        expressions.compiled(spec.test, "rule")
    if fields.get("tool") and not (spec.tool in catalog.tools or spec.tool in catalog.expected_tools):
        seen = (name for name, entry in catalog.tools.items() if actor.reaches(entry.settings.namespace))
        raise unknown_tool(spec.tool, seen)
    if fields.get("namespace") and spec.namespace not in (known := known_namespaces(catalog)):
        nearest = suggestion(spec.namespace, filter(actor.reaches, known))
        raise NotFoundError(f"There is no namespace named {spec.namespace!r}.{nearest}")
    if fields.get("expires_at") and fields["expires_at"] <= timezone.now():
        raise InvalidInputError("The rule's expiry is in the past.")
    return fields


def _namespace_of(catalog: Catalog, rule: Rule) -> str | None:
    """The one namespace that a rule can reach, or None for the whole hub."""
    entry = catalog.tools.get(rule.tool)
    return rule.namespace or (entry.settings.namespace if entry else None)


def _authorise(catalog: Catalog, actor: Caller, rule: Rule) -> None:
    actor.require_over(Permission.OPERATE, _namespace_of(catalog, rule))


def _commit(
    database: Database,
    actor: Caller,
    rule_id: int,
    fields: Mapping[str, Any],
    write: Callable[[Transaction], models.Rule],
) -> models.Rule:
    """The actor must reach the rule both as it stands under the lock, and as it will be."""
    catalog = database.refresh()

    def authorised(tx: Transaction) -> models.Rule:
        rule = rule_row(rule_id).as_rule()
        _authorise(catalog, actor, rule)
        _authorise(catalog, actor, replace(rule, **fields))
        return write(tx)

    return database.commit(actor, authorised)
