"""Rules: writing them, and trying them on the recorded calls first."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.utils import timezone

from toolhub.core import expressions
from toolhub.core.errors import InvalidInputError, NotFoundError, suggestion, unknown_tool
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.replay import USUAL_CALLS, Replay
from toolhub.core.policy.rule_specs import RuleSpec
from toolhub.core.policy.rules import Rule
from toolhub.core.policy.visible import rule_namespace, sees_rule, visible_rule
from toolhub.core.values.fields import checking
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.database import Database
from toolhub.runtime.whatif import replay as whatif
from toolhub.store import models
from toolhub.store.queries.rules import rule_row
from toolhub.store.transaction import Transaction
from toolhub.store.writes import rules


def visible_rules(database: Database, actor: Caller) -> list[models.Rule]:
    """The rules that can reach a tool in the actor's scope, oldest first."""
    actor.require(Permission.READ)
    catalog, rows = database.refresh(), database.read(lambda: list(models.Rule.objects.all()))
    return [row for row in rows if sees_rule(catalog, actor, row.as_rule())]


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
    old = None if rule_id is None else visible_rule(catalog, actor, rule_id)
    draft = [rule for rule in catalog.rules if rule is not old]
    if spec is not None:
        draft.append(drafted(catalog, actor, spec, rule_id))
    return whatif.what_if(database, actor, replace(catalog, rules=tuple(draft)), last)


def drafted(catalog: Catalog, actor: Caller, spec: Mapping[str, Any], rule_id: int | None = None) -> Rule:
    """The rule as a save would leave it."""
    old = None if rule_id is None else _stored(catalog, rule_id)
    fields = _checked(catalog, actor, old, spec)
    return replace(old, **fields) if old else Rule(**fields)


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


def _authorise(catalog: Catalog, actor: Caller, rule: Rule) -> None:
    actor.require_over(Permission.OPERATE, rule_namespace(catalog, rule))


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
