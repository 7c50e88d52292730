from hypothesis import given, settings
from hypothesis import strategies as st

from toolhub.core.state.reading import parse_file
from toolhub.runtime.controls import states

HEAD = {"format": "toolhub-state", "version": 1}

flags = st.booleans()
labels = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=5)
groups = st.sampled_from(["default", "shop", "Büro 2"])
names = st.sampled_from(["refund", "search", "_not.registered", "later"])
seconds = st.floats(0.001, 1e6) | st.integers(1, 1000)
moments = st.sampled_from(["2020-01-01T00:00:00Z", "2090-01-01T12:00:00.5+02:00", "2091-01-01T00:00:00Z"])
switch = {"enabled": flags, "timer": st.fixed_dictionaries({"enabled": flags, "until": moments})}
conditions = st.fixed_dictionaries(
    {"type": st.sampled_from(["mode", "custom"]), "expression": st.sampled_from(["true", ' mode == "é"'])}
)
tool = switch | {
    "namespace": groups,
    "priority": st.integers(-5, 5),
    "tags": st.lists(labels, max_size=2),
    "category": st.none() | labels,
    "source": st.none() | labels,
    "requires_approval": flags,
    "approval_timeout": seconds,
    "idempotent": flags,
    "dedupe_seconds": st.none() | seconds,
    "timeout": seconds,
    "rate_limit": st.sampled_from([None, "10/minute", "5 / Hours"]),
    "cost": seconds,
    "sensitive": st.lists(labels, max_size=2),
    "breaker": st.fixed_dictionaries(
        {}, optional={"failure_threshold": st.integers(1, 9), "window": seconds}
    ),
    "conditions": st.lists(conditions, max_size=3),
}
rule = st.fixed_dictionaries(
    {"effect": st.sampled_from(["allow", "ask", "deny"]), "tool": st.just("") | names},
    optional={"test": st.just("has(args.amount)"), "reason": st.text(max_size=5), "expires_at": moments},
)


def entries(keys, fields):
    return st.dictionaries(keys, st.fixed_dictionaries({}, optional=fields))


documents = st.fixed_dictionaries(
    {
        "complete": flags,
        "tools": entries(names, tool),
        "namespaces": entries(groups, switch | {"description": st.text(max_size=5)}),
        "plugins": entries(st.just("shop"), switch),
        "rules": st.lists(rule, max_size=3, unique_by=lambda each: (each["effect"], each["tool"])),
    }
).map(lambda parts: HEAD | parts)


def test_an_export_imports_to_the_same_file_whatever_was_set_in_between(hub, register, operator):
    register("refund", enabled=False, namespace="shop")
    register("search", priority=2)
    states.import_state(hub.database, operator, HEAD | {"plugins": {"shop": {"enabled": False}}})

    def export():
        return states.export_file(hub.database, operator, "now", "json")

    @settings(max_examples=30)
    @given(documents, documents)
    def round_trip(first, second):
        states.import_state(hub.database, operator, first, replace=True)
        exported = export()
        assert states.import_state(hub.database, operator, parse_file(exported.encode())).changes == []

        preview = states.import_state(hub.database, operator, second, dry_run=True)
        undo = states.import_state(hub.database, operator, second, expect=preview.digest).undo
        assert states.compare_states(hub.database, operator, undo or "now") == preview.changes

        states.import_state(hub.database, operator, parse_file(exported.encode()), replace=True)
        assert export() == exported

    round_trip()
