"""Carrying out a plan, with the ordinary event for each change. Tools are written in bulk, as calls wait."""

from collections import defaultdict
from collections.abc import Mapping

from toolhub.core.history.kinds import EventKind
from toolhub.core.state.catalogs import overrides_of, rule_entry, rule_of, switch_of
from toolhub.core.state.document import Entry, rule_key
from toolhub.core.state.plans import Plan
from toolhub.store.many_rows import update_all
from toolhub.store.models import Condition, Namespace, Plugin, Rule, Tool, Upstream
from toolhub.store.transaction import Transaction
from toolhub.store.writes import rules, switches, tools


def carry_out(tx: Transaction, plan: Plan) -> None:
    changed = _changed(plan, "tools")
    # Rows that only held waiting settings go first, which makes room under the limit on tools.
    unset = _set_tools(tx, {name: entry for name, entry in changed.items() if not entry})
    Tool.objects.filter(pk__in=[row.pk for row in unset if row.declaration is None]).only("pk").delete()
    _set_tools(tx, {name: entry for name, entry in changed.items() if entry})
    for name, entry in _changed(plan, "namespaces").items():
        switches.change_namespace(tx, name, None, entry.get("description", ""), None)
        switches.set_ask(tx, name, entry.get("ask", "nothing"))
        _set_switch(tx, Namespace.objects.get(name=name), entry)
    for name, entry in _changed(plan, "plugins").items():
        _set_switch(tx, Plugin.objects.get_or_create(name=name)[0], entry)
    for name, entry in _changed(plan, "upstreams").items():
        _set_switch(tx, Upstream.objects.get(name=name), entry)
    _set_rules(tx, plan)


def _changed(plan: Plan, section: str) -> dict[str, Entry]:
    old, new = plan.before.section(section), plan.after.section(section)
    return {name: new.get(name, {}) for name in {**old, **new} if old.get(name, {}) != new.get(name, {})}


def _set_switch(tx: Transaction, row: switches.Switched, entry: Entry) -> None:
    switches.stage_switch(tx, row, switch_of(entry))
    row.save(update_fields=switches.FIELDS)


def _set_tools(tx: Transaction, entries: Mapping[str, Entry]) -> list[Tool]:
    rows = list(tools.tool_rows(entries).values())
    for row in rows:
        if (overrides := overrides_of(entries[row.name])) != row.overrides:
            tools.stage_overrides(tx, row, overrides)
        switches.stage_switch(tx, row, switch_of(entries[row.name]))
    update_all(tx.cursor, rows, ["overrides", *switches.FIELDS])
    _set_conditions(tx, {row: entries[row.name].get("conditions", []) for row in rows})
    return rows


def _set_conditions(tx: Transaction, wanted: Mapping[Tool, list[dict[str, str]]]) -> None:
    """Their order is that of their rows, so those that are in place stay and the rest are added anew."""
    stored, removed, added = defaultdict(list), [], []
    for row in Condition.objects.all():
        stored[row.tool_id].append(row)
    for tool, conditions in wanted.items():
        missing = list(conditions)
        for row in stored[tool.pk]:
            described = {"type": row.type, "expression": row.expression}
            if missing[:1] == [described]:
                del missing[0]
            else:
                tx.record(EventKind.CONDITION_REMOVED, tool.name, before=described)
                removed.append(row.pk)
        for condition in missing:
            tx.record(EventKind.CONDITION_ADDED, tool.name, after=condition)
            added.append(Condition(tool=tool, created_by=tx.actor.name, **condition))
    Condition.objects.filter(pk__in=removed).delete()
    Condition.objects.bulk_create(added)


def _set_rules(tx: Transaction, plan: Plan) -> None:
    old, new = ({rule_key(rule): rule for rule in side.rules} for side in (plan.before, plan.after))
    for row in Rule.objects.exclude(expires_at__lte=tx.now):
        key = rule_key(rule_entry(row.as_rule()))
        if key not in new:
            rules.remove(tx, row.pk)
        elif new[key] != old[key]:
            rules.change(tx, row.pk, _fields(new[key]))
    for key, entry in new.items():
        if key not in old:
            rules.add(tx, _fields(entry))


def _fields(entry: Entry) -> Entry:
    return {"reason": "", "approvals": 1, **entry, "expires_at": rule_of(entry).expires_at}
