"""What operators set on a tool: overrides and stored conditions. Forgetting what is no longer used."""

from collections.abc import Collection, Mapping
from typing import Any

from toolhub.core import limits
from toolhub.core.errors import InUseError, NotFoundError, TooLargeError, unknown_tool
from toolhub.core.history.differences import sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.core.history.status import OPEN
from toolhub.core.policy.callers import Permission
from toolhub.core.policy.catalog import UNSET
from toolhub.core.policy.sign_offs import SignOff, refuse_loosening
from toolhub.core.tools.options import DEFAULTS
from toolhub.store.models import Breaker, Call, Condition, Namespace, Provision, Rule, Tool
from toolhub.store.transaction import Transaction
from toolhub.store.writes import breakers, switches


def _row(name: str) -> Tool:
    row = Tool.objects.filter(name=name).first()
    if row is None:  # it was forgotten since the caller looked
        raise unknown_tool(name, ())
    return row


def tool_rows(names: Collection[str]) -> dict[str, Tool]:
    """The rows of these tools. A name that has none gets one, for its settings to wait in."""
    rows = Tool.objects.in_bulk(list(names), field_name="name")
    if missing := [Tool(name=name) for name in names if name not in rows]:
        if Tool.objects.count() + len(missing) > limits.TOOLS:
            raise TooLargeError(f"That would be more than the limit of {limits.TOOLS:,} tools.")
        rows |= {row.name: row for row in Tool.objects.bulk_create(missing)}
    return rows


def effective(row: Tool) -> dict[str, Any]:
    return {**DEFAULTS, **(row.declaration["settings"] if row.declaration else {}), **row.overrides}


def set_overrides(tx: Transaction, row: Tool, overrides: Mapping[str, Any]) -> None:
    """Replace all of a tool's overrides but its switch."""
    if overrides != row.overrides:
        stage_overrides(tx, row, overrides)
        row.save(update_fields=["overrides"])


def stage_overrides(tx: Transaction, row: Tool, overrides: Mapping[str, Any]) -> None:
    """The caller saves the row."""
    _guard_sign_offs(tx, row, overrides)
    touched = [name for name in DEFAULTS if overrides.get(name, ...) != row.overrides.get(name, ...)]
    before = effective(row)
    row.overrides = dict(overrides)
    after = effective(row)
    tx.record(EventKind.TOOL_CHANGED, row.name, *sides_of(touched, before, after))
    if shift := after["breaker"]["reset_timeout"] - before["breaker"]["reset_timeout"]:
        breakers.shift_retry(tx, row.name, shift)


def _guard_sign_offs(tx: Transaction, row: Tool, overrides: Mapping[str, Any]) -> None:
    """Only an admin may put these in place of the tool's overrides, if that could loosen a sign-off."""
    if tx.actor.may(Permission.ADMINISTER):
        return
    before, after = effective(row), effective(Tool(declaration=row.declaration, overrides=overrides))
    refuse_loosening(tx.actor, f"Tool {row.name!r}", SignOff.of(before), SignOff.of(after))
    if changed := [name for name in ("access", "tags") if before[name] != after[name]]:
        _guard_what_rules_read(tx, row.name, before["namespace"], changed)
    if overrides.get("namespace") == row.overrides.get("namespace"):
        return
    left = Rule.objects.filter(effect="ask", tool__in=("", row.name)).exclude(namespace="")
    if row.declaration or "namespace" in row.overrides:  # otherwise it may yet come in any namespace
        left = left.filter(namespace=before["namespace"])
    if row.declaration or "namespace" in overrides:
        left = left.exclude(namespace=after["namespace"])
    for each in left:
        if not (rule := each.as_rule()).has_expired(tx.now):
            subject = f"In the namespace {rule.namespace!r}, by rule {rule.id}, {row.name!r}"
            refuse_loosening(tx.actor, subject, rule.sign_off, None)


def _guard_what_rules_read(tx: Transaction, tool: str, namespace: str, changed: list[str]) -> None:
    """A sign-off's test may read a tool's access or tags: as the tool that is called, or in `earlier`."""
    for row in Rule.objects.filter(effect="ask").exclude(test=""):
        rule = row.as_rule()
        is_about_it = rule.tool in ("", tool) and rule.namespace in ("", namespace)
        for name in changed:
            reads = name in rule.test if rule.reads("earlier") else is_about_it and rule.reads(name)
            if reads and not rule.has_expired(tx.now):
                subject = f"Rule {rule.id} reads the {name} of {tool!r}, and"
                refuse_loosening(tx.actor, subject, rule.sign_off, None)


def unmask_sign_off(tx: Transaction, row: Tool, declared: SignOff) -> None:
    """Code has newly asked for this. An earlier override loosened nothing, so it took no admin."""
    overrides = dict(row.overrides)
    if overrides.get("approvals", declared.approvals) < declared.approvals:
        del overrides["approvals"]
    if declared.approvers:
        earlier = overrides.pop("approvers", ())
        if shared := [group for group in earlier if group in declared.approvers]:
            overrides["approvers"] = shared
    set_overrides(tx, row, overrides)


def change_tools(
    tx: Transaction,
    changes: Mapping[str, Mapping[str, Any]],
    seconds: float | None,
    *,
    then_opposite: bool = False,
) -> None:
    for name, row in tool_rows(changes).items():
        settings = dict(changes[name])
        enabled = settings.pop("enabled", None)
        set_overrides(tx, row, row.overrides | settings)
        if enabled is not None:
            switches.turn(tx, row, enabled, seconds, then_opposite=then_opposite)


def reset_tool(tx: Transaction, name: str, settings: Collection[str]) -> None:
    row = _row(name)
    set_overrides(tx, row, {key: value for key, value in row.overrides.items() if key not in settings})
    if "enabled" in settings:
        switches.put_back(tx, row, UNSET)


def _described(row: Condition) -> dict[str, str]:
    return {"type": row.type, "expression": row.expression}


def _condition(tool: str, condition_id: int) -> Condition:
    row = Condition.objects.filter(tool__name=tool, pk=condition_id).first()
    if row is None:
        raise NotFoundError(f"Tool {tool!r} has no condition {condition_id}.")
    return row


def add_condition(tx: Transaction, tool: str, type: str, expression: str) -> Condition:
    row, created = Condition.objects.get_or_create(
        tool=_row(tool),
        type=type,
        expression=expression,
        defaults={"created_by": tx.actor.name},
    )
    if created:
        tx.record(EventKind.CONDITION_ADDED, tool, after=_described(row))
    return row


def change_condition(tx: Transaction, tool: str, condition_id: int, type: str, expression: str) -> Condition:
    row = _condition(tool, condition_id)
    before = _described(row)
    row.type = type
    row.expression = expression
    if _described(row) != before:
        Condition.objects.filter(tool=row.tool_id, type=type, expression=expression).delete()
        row.save()
        tx.record(EventKind.CONDITION_CHANGED, tool, before, _described(row))
    return row


def remove_condition(tx: Transaction, tool: str, condition_id: int) -> Condition:
    row = _condition(tool, condition_id)
    tx.record(EventKind.CONDITION_REMOVED, tool, before=_described(row))
    row.delete()
    return row


def forget_tools(tx: Transaction, names: Collection[str]) -> None:
    """Calls, events and rules name a tool without needing its row, so they stay."""
    # Not filtered by tool: SQLite would read the tool's whole history to find its few open calls.
    busy = dict(Call.objects.filter(status__in=OPEN).values_list("tool", "id"))
    for name in names:
        row = _row(name)
        # A lapsed lease counts too: its process may renew it, and would not declare the tool again.
        if provision := Provision.objects.filter(tool=row).first():
            origin = f" from {row.provider}" if row.provider else ""
            raise InUseError(f"Tool {name!r} cannot be forgotten: {provision.process} has it loaded{origin}.")
        if name in busy:
            raise InUseError(f"Tool {name!r} cannot be forgotten: its call {busy[name]} has not ended.")
        _guard_sign_offs(tx, row, {})
        before = {"provider": row.provider or "script", "namespace": effective(row)["namespace"]}
        before |= row.overrides
        if (enabled := row.switch.read(tx.now)) is not None:
            before["enabled"] = enabled
        if conditions := [_described(each) for each in row.conditions.all()]:
            before["conditions"] = conditions
        breakers.reset(tx, name)  # its event takes an open breaker out of every catalog
        Breaker.objects.filter(tool=name).delete()
        row.delete()
        tx.record(EventKind.TOOL_FORGOTTEN, name, before=before)


def remove_namespace(tx: Transaction, name: str) -> None:
    declared = Tool.objects.filter(declaration__isnull=False).order_by("id")
    if member := next((row for row in declared if effective(row)["namespace"] == name), None):
        raise InUseError(
            f"The namespace {name!r} still holds {member.name!r}. Move or forget its tools first."
        )
    if row := Namespace.objects.filter(name=name).first():
        before = {"enabled": row.switch.read(tx.now) is not False, "description": row.description}
        before |= {} if row.ask == "nothing" else {"ask": row.ask}
        row.delete()
        tx.record(EventKind.NAMESPACE_REMOVED, name, before=before)
