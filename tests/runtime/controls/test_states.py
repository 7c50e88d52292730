import csv
import io
from dataclasses import replace

import pytest

from toolhub import Agent, Condition, Tool
from toolhub.core.errors import DisabledError, ForbiddenError, InvalidInputError, NotFoundError, TooLargeError
from toolhub.core.policy.callers import Role
from toolhub.runtime.controls import groups, rules, states, tools
from toolhub.store import models
from toolhub.store.writes import states as saving

HEAD = {"format": "toolhub-state", "version": 1}


def listed(changes):
    return [(each.name, each.setting, each.before, each.after) for each in changes]


def test_restoring_replaces_every_override_and_can_be_undone(hub, register, operator):
    register("refund", priority=3)
    register("search")
    hub.tools.set_priority("refund", 9)
    rules.add_rule(hub.database, operator, {"effect": "ask", "tool": "refund"})
    states.save_state(hub.database, operator, "calm")
    calm = hub.tools.get_state()

    tools.change_tools(
        hub.database, operator, {"search": {"enabled": False}, "refund": {"priority": 1, "tags": ["x"]}}
    )
    tools.add_condition(hub.database, operator, "search", "mode", 'mode == "x"')
    hub.tools.disable_namespace("default")
    rules.add_rule(hub.database, operator, {"effect": "deny"})
    hub.tools.load_state(HEAD | {"tools": {"later": {"enabled": False}}})
    stormy = hub.tools.get_state()

    outcome = states.restore_state(hub.database, operator, "calm")
    assert hub.tools.get_state() == calm
    assert hub.tools.execute_sync("search", {"answer": 1}) == 1
    assert "later" not in hub.catalog.tools

    states.restore_state(hub.database, operator, outcome.undo)
    assert hub.tools.get_state() == stormy


def test_loading_a_state_undoes_changes_to_the_tools_that_it_names_and_no_others(hub, register):
    register("purge", enabled=False)
    register("search")
    state = hub.tools.get_state()
    register("newer")
    hub.tools.enable("purge")
    for name in ("search", "newer"):
        hub.tools.disable(name)
    hub.tools.disable_namespace("default")

    hub.tools.load_state(state)
    assert hub.tools.list_enabled() == ["search"]


def test_a_file_written_by_hand_changes_only_the_settings_that_it_names(hub, register):
    register()
    hub.tools.disable("work")
    hub.tools.load_state(HEAD | {"tools": {"work": {"priority": 4}}})
    assert hub.tools.get_state()["tools"] == {"work": {"enabled": False, "priority": 4}}


def test_settings_wait_for_their_tool(hub, register, runs, operator):
    outcome = states.import_state(hub.database, operator, HEAD | {"tools": {"work": {"enabled": False}}})
    assert "not registered yet: work" in outcome.notes[0]
    register(enabled=True)
    with pytest.raises(DisabledError):
        hub.tools.execute_sync("work", {})
    assert runs == []


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ({"tools": {"work": {"enabled": False}, "zebra": {"enabled": "false"}}}, "'tools.zebra.enabled'"),
        # Found only at the last write, after the tool has been switched.
        ({"rules": [{"effect": "ask"}, {"effect": "deny"}]}, "limit of 1 rules"),
    ],
)
def test_a_fault_halfway_changes_nothing(hub, register, operator, monkeypatch, fault, error):
    monkeypatch.setattr("toolhub.core.policy.rules.MOST_RULES", 1)
    register()
    before = hub.refresh().revision, hub.tools.get_state()
    with pytest.raises((InvalidInputError, TooLargeError), match=error):
        states.import_state(hub.database, operator, HEAD | {"tools": {"work": {"enabled": False}}} | fault)
    assert (hub.refresh().revision, hub.tools.get_state()) == before
    assert not models.SavedState.objects.exists()


def test_an_import_is_heard_and_audited_only_where_it_changes_something(hub, register, operator):
    register("refund")
    register("search")
    heard = []
    for kind in ("tool:enabled", "tool:disabled", "namespace:disabled"):
        hub.tools.on(kind, lambda event: heard.append((event.kind, event.name, event.actor)))
    switches = {"refund": {"enabled": False}, "search": {"enabled": True}}
    document = HEAD | {"tools": switches, "namespaces": {"shop": {"enabled": False}}}

    outcome = states.import_state(hub.database, operator, document, source="night.json")
    assert heard == [("tool:disabled", "refund", "operator"), ("namespace:disabled", "shop", "operator")]
    event = models.Event.objects.latest("revision")
    assert (event.kind, event.name, event.after["undo"]) == ("state:imported", "night.json", outcome.undo)

    again = states.import_state(hub.database, operator, document)
    assert (again.changes, again.undo, hub.refresh().revision) == ([], None, event.revision)


def test_a_preview_changes_nothing_and_replays_the_recorded_calls(hub, register, operator):
    register(priority=3)
    for amount in (5, 500, 900):
        hub.tools.execute_sync("work", {"amount": amount})
    rule = {"effect": "ask", "test": "args.amount > 100"}
    revision = hub.refresh().revision

    document = HEAD | {"tools": {"work": {"priority": 7}}, "rules": [rule]}
    preview = states.import_state(hub.database, operator, document, dry_run=True)
    assert listed(preview.changes) == [("work", "priority", 3, 7), ("all tools", "rule", None, rule)]
    assert preview.what_if.counts == {"held": 2}
    assert hub.refresh().revision == revision


def test_only_what_was_previewed_is_applied(hub, register, operator):
    register()
    states.save_state(hub.database, operator, "calm")
    hub.tools.set_priority("work", 1)
    stale = states.restore_state(hub.database, operator, "calm", dry_run=True).digest
    hub.tools.disable("work")
    with pytest.raises(InvalidInputError, match="changed since the preview"):
        states.restore_state(hub.database, operator, "calm", expect=stale)
    assert not hub.tools.is_enabled("work")

    fresh = states.restore_state(hub.database, operator, "calm", dry_run=True).digest
    assert len(states.restore_state(hub.database, operator, "calm", expect=fresh).changes) == 2


def test_a_restore_keeps_predicates_in_code_and_the_pause(hub, register, operator):
    states.save_state(hub.database, operator, "empty")
    register(conditions=[Condition("custom", lambda context: False)])
    assert hub.tools.get_state()["tools"] == {"work": {}}
    hub.tools.set_priority("work", 1)
    groups.pause(hub.database, operator)
    states.restore_state(hub.database, operator, "empty")
    assert hub.catalog.pause
    groups.resume(hub.database, operator)
    assert hub.tools.list_enabled() == ["work"]
    assert hub.tools.select_for_context() == []


def test_a_timed_switch_or_rule_is_never_restored_as_a_lasting_one(hub, register, operator):
    register(enabled=False)
    tools.change_tools(hub.database, operator, {"work": {"enabled": True}}, seconds=900)
    state, until = hub.tools.get_state(), hub.catalog.tools["work"].switch.until
    hub.tools.enable("work")
    hub.tools.load_state(state)
    assert hub.catalog.tools["work"].switch.until == until

    state["tools"]["work"]["timer"]["until"] = past = "2020-01-01T00:00:00Z"
    hub.tools.load_state(state | {"rules": [{"effect": "allow", "expires_at": past}]})
    assert not hub.tools.is_enabled("work")
    assert hub.catalog.rules == ()


def test_only_an_admin_switches_plugins_through_a_state(hub, operator):
    document = HEAD | {"plugins": {"shop": {"enabled": False}}, "upstreams": {"absent": {"enabled": False}}}
    outcome = states.import_state(hub.database, replace(operator, role=Role.OPERATOR), document)
    assert outcome.changes == []
    assert [note.rpartition(": ")[2] for note in outcome.notes] == ["absent.", "shop."]

    states.import_state(hub.database, operator, document)
    hub.provide("plugin:shop", [Tool("refund", execute=lambda arguments: None)])
    assert not hub.tools.is_enabled("refund")
    assert not models.Upstream.objects.exists()


def test_a_state_is_the_whole_hubs_so_a_narrower_caller_is_refused(hub, operator):
    scoped, viewer = replace(operator, namespaces=frozenset({"shop"})), replace(operator, role=Role.VIEWER)
    with pytest.raises(ForbiddenError):
        states.export_file(hub.database, scoped, "now", "json")
    for actor in (scoped, viewer):
        with pytest.raises(ForbiddenError):
            states.import_state(hub.database, actor, HEAD)
        with pytest.raises(ForbiddenError):
            states.save_state(hub.database, actor, "mine")


def test_any_two_states_compare_by_what_holds(hub, register, operator):
    register(priority=3)
    states.save_state(hub.database, operator, "one")
    tools.change_tools(hub.database, operator, {"work": {"breaker": {"failure_threshold": 9}}})
    states.save_state(hub.database, operator, "two")
    hub.tools.set_priority("work", 5)

    breaker = ("work", "breaker", {"failure_threshold": 3}, {"failure_threshold": 9})
    assert listed(states.compare_states(hub.database, operator, "one", "two")) == [breaker]
    [change] = states.compare_states(hub.database, operator, "two")
    assert (change.before_text, change.after_text) == ("3 (as declared)", "5")


def test_a_name_is_checked_and_never_overwritten_by_accident(hub, operator):
    states.save_state(hub.database, operator, "release", "First")
    for name, words in [
        ("release", "already"),
        ("now", "current settings"),
        ("a/b", "'/'"),
        ("", "1 to 200"),
    ]:
        with pytest.raises(InvalidInputError, match=words):
            states.save_state(hub.database, operator, name)
    assert states.save_state(hub.database, operator, "release", "Second", overwrite=True).note == "Second"
    with pytest.raises(NotFoundError, match="Did you mean 'release'"):
        states.restore_state(hub.database, operator, "relase")


def test_old_automatic_states_make_way_and_named_ones_never_do(hub, operator, monkeypatch):
    monkeypatch.setattr(saving, "AUTOMATIC_KEPT", 2)
    states.save_state(hub.database, operator, "mine")
    undos = [
        states.import_state(hub.database, operator, HEAD | {"tools": {"a": {"priority": n}}}).undo
        for n in range(5)
    ]
    assert len(set(undos)) == 5
    assert {row.name for row in models.SavedState.objects.all()} == {"mine", *undos[-2:]}


def test_the_csv_has_what_holds_and_no_formula(hub, register, operator):
    register(priority=-5, tags=["@home", "b"])
    tools.change_tools(hub.database, operator, {"work": {"category": "=1+1"}})
    rules.add_rule(
        hub.database, operator, {"effect": "deny", "tool": "work", "reason": '+SUM(A1), "x"\nmore'}
    )
    text = states.export_file(hub.database, operator, "now", "csv")
    tool, namespace, rule = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (tool["priority"], tool["tags"], tool["category"]) == ("-5", "'@home, b", "'=1+1")
    assert (tool["overridden"], namespace["enabled"]) == ("category", "true")
    assert rule["rule.reason"] == '\'+SUM(A1), "x"\nmore'


def test_an_agents_state_rolls_back_its_own_changes(hub, register):
    mine = Agent.create(connector="openai", model="any").tools
    register("refund", manager=mine, namespace="shop", priority=2)
    state = mine.get_state()
    mine.set_priority("refund", 8)
    mine.disable_namespace("shop")
    mine.load_state(HEAD | {"tools": {"refund": {"conditions": [{"type": "mode", "expression": "false"}]}}})

    mine.load_state(state)
    assert mine.get_state() == state
    assert [tool.name for tool in mine.select_for_context()] == ["refund"]


def test_editing_an_exported_state_does_not_reach_the_hub(hub, register, operator):
    register()
    tools.change_tools(hub.database, operator, {"work": {"tags": ["kept"]}})
    hub.tools.get_state()["tools"]["work"]["tags"].append("stray")
    assert hub.tools.get_state()["tools"]["work"]["tags"] == ["kept"]


def pay(iban: str) -> None:
    """Pay someone."""


MISTYPED = HEAD | {"tools": {"pay": {"sensitive": ["ibna"], "priority": 5}}}


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_import_refuses_what_a_change_of_the_tool_refuses(hub, operator, dry_run):
    hub.tools.register(pay)
    before = hub.tools.get_state()
    with pytest.raises(InvalidInputError, match="Did you mean 'iban'") as by_hand:
        tools.change_tools(hub.database, operator, MISTYPED["tools"])
    with pytest.raises(InvalidInputError) as imported:
        states.import_state(hub.database, operator, MISTYPED, dry_run=dry_run)
    assert (imported.value.message, hub.tools.get_state()) == (by_hand.value.message, before)


def test_a_name_that_waited_for_its_tool_is_flagged_and_cannot_be_restored_later(hub, operator):
    assert "cannot be checked" in states.import_state(hub.database, operator, MISTYPED).notes[-1]
    states.save_state(hub.database, operator, "early")
    hub.tools.register(pay)
    tools.change_tools(hub.database, operator, {"pay": {"sensitive": ["iban"]}})
    with pytest.raises(InvalidInputError, match="'ibna'"):
        states.restore_state(hub.database, operator, "early")


def test_an_agent_refuses_a_state_with_a_mistyped_sensitive_name(hub):
    agent = Agent.create("openai", "any", [pay])
    with pytest.raises(InvalidInputError, match="'ibna'"):
        agent.tools.load_state(MISTYPED)
    assert agent.tools.get("pay").priority == 0


def test_an_import_names_the_groups_that_no_tool_is_in(hub, register, operator):
    register("refund", namespace="billing")
    off = {"enabled": False}
    document = HEAD | {"namespaces": {"biling": off, "billing": off}, "plugins": {"shpo": off}}
    document["rules"] = [{"effect": "deny", "namespace": "bilings"}]
    assert states.import_state(hub.database, operator, document).notes == [
        "No tool is in these namespaces yet: biling, bilings.",
        "Switches will wait for plugins that this hub does not have yet: shpo.",
    ]


def test_an_imported_rule_is_trimmed_as_a_typed_one_is(hub, operator):
    rule = {"effect": "deny", "caller": "bot "}
    rules.add_rule(hub.database, operator, rule)
    assert states.import_state(hub.database, operator, HEAD | {"rules": [rule]}).changes == []
