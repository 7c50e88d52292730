"""Policy in git: a check that fails on drift, and an import that lifts no stop."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from toolhub import Tool
from toolhub.runtime.controls import groups, rules, states
from toolhub.runtime.controls.tools import change_tools
from toolhub.store.models import Event, Plugin

EMPTY = {"format": "toolhub-state", "version": 1}


@pytest.fixture
def load(cli, register, tmp_path):
    register(namespace="shop")

    def load(flags, **state):
        (tmp_path / "policy.json").write_text(json.dumps(EMPTY | state))
        return cli("state", "import", "policy.json", *flags.split())

    return load


def test_a_check_fails_on_a_difference_and_writes_nothing(hub, load):
    policy = {"tools": {"work": {"priority": 3}}}
    assert load("--check").exit_code == 0
    before, failed = Event.objects.count(), load("--check", **policy)
    assert (failed.exit_code, "priority" in failed.stdout, Event.objects.count()) == (1, True, before)
    assert failed.stderr.endswith("policy.json does not match the hub. It would make 1 change.\n")
    load("", **policy)
    assert [load(flags, **policy).exit_code for flags in ("--check", "--check --replace")] == [0, 0]
    assert [load(flags).exit_code for flags in ("--check", "--check --replace")] == [0, 1]


def test_a_check_fails_on_an_unknown_name_even_once_it_is_imported(load):
    policy = {
        "tools": {"wrok": {"enabled": False}, "idle": {}},
        "plugins": {"sohp": {}},
        "upstreams": {"git": {"enabled": False}},
        "rules": [{"effect": "ask", "tool": "wokr"}, {"effect": "ask", "namespace": "shpo"}],
    }
    assert load("", **policy).exit_code == 0
    failed = load("--check", **policy)
    assert failed.exit_code == 1
    assert failed.stderr.endswith(
        "the hub. The hub has no tool 'idle', tool 'wokr', tool 'wrok', namespace 'shpo', "
        "plugin 'sohp', upstream 'git'.\n"
    )


def test_a_viewers_check_sees_what_only_an_admin_may_change(hub, api, operator):
    hub.commit(operator, lambda tx: Plugin.objects.create(name="shop"))
    groups.switch_provider(hub.database, operator, "plugin:shop", False)
    viewer, policy = api("viewer"), EMPTY | {"plugins": {"shop": {"enabled": True}}}
    assert viewer.post("/api/v1/state?check=true", json=policy).json()["matches"] is False
    kept = viewer.post("/api/v1/state?check=true&keep_off=true", json=policy).json()
    assert (kept["matches"], kept["kept_off"]) == (True, ["plugin 'shop'"])
    assert viewer.post("/api/v1/state?keep_off=true", json=policy).status_code == 403


@pytest.mark.parametrize(
    "stop",
    [
        "tool disable work",
        "tool disable work --for 1h",
        "namespace disable shop",
        "rule add deny --caller operator",
    ],
)
def test_a_stop_is_kept_while_the_rest_is_applied(hub, cli, load, call, stop):
    later = (timezone.now() + timedelta(minutes=1)).isoformat()
    policy = {"tools": {"work": {"enabled": True, "priority": 3, "namespace": "other"}}}
    if "rule" in stop:
        policy["rules"] = [{"effect": "deny", "caller": "operator", "expires_at": later}]
    cli(*stop.split())
    assert "Kept off" in load("--replace --keep-off", **policy).stdout
    assert (call().status, hub.catalog.tools["work"].settings.priority) == ("refused", 3)
    checked = load("--replace --keep-off --check", **policy)
    assert (checked.exit_code, "Kept off" in checked.stdout) == (0, True)
    assert load("--replace --check", **policy).exit_code == 1
    load("--replace")
    assert call().status == "succeeded"


def test_a_timer_is_neither_cut_short_nor_made_to_last(hub, operator, load, advance):
    hub.tools.disable("work")
    change_tools(hub.database, operator, {"work": {"enabled": True}}, 60)
    load("--keep-off", tools={"work": {"enabled": True}})
    assert hub.tools.is_enabled("work")
    advance(60)
    assert not hub.tools.is_enabled("work")


def test_what_is_stricter_or_no_stop_is_applied(hub, operator, load):
    hub.tools.register(Tool("shy", execute=print), enabled=False)
    change_tools(hub.database, operator, {"work": {"enabled": False}}, 60)
    rules.add_rule(hub.database, operator, {"effect": "deny", "test": "args.n > 1"})
    done = load("--replace --keep-off --json", tools={"work": {"enabled": False}, "shy": {"enabled": True}})
    assert json.loads(done.stdout)["kept_off"] == []
    assert (hub.catalog.tools["work"].switch.until, hub.catalog.rules) == (None, ())
    assert hub.tools.is_enabled("shy")


def test_a_stop_that_commits_just_before_the_import_is_kept(hub, operator, register, monkeypatch):
    register()
    commit = hub.database.commit

    def overtaken(actor, write):
        monkeypatch.setattr(hub.database, "commit", commit)
        hub.tools.disable("work")
        return commit(actor, write)

    monkeypatch.setattr(hub.database, "commit", overtaken)
    policy = EMPTY | {"tools": {"work": {"enabled": True}}}
    assert states.import_state(hub.database, operator, policy, keep_off=True).kept_off == ["tool 'work'"]
    assert not hub.tools.is_enabled("work")


@pytest.mark.parametrize(
    "stop",
    [
        {"tools": {"work": {"enabled": False}}},
        {"namespaces": {"shop": {"enabled": False}}},
        {"rules": [{"effect": "deny", "tool": "work"}]},
    ],
)
@pytest.mark.parametrize(("flags", "status"), [("--keep-off", "succeeded"), ("", "refused")])
def test_a_pipeline_can_lift_its_own_stop_and_no_other_imports(load, call, stop, flags, status):
    load(flags, **stop)
    load("--replace --keep-off")
    assert call().status == status


def test_a_pipelines_stop_that_a_person_repeats_is_kept(cli, load, call):
    load("--keep-off", tools={"work": {"enabled": False}})
    cli("tool", "disable", "work")
    load("--replace --keep-off")
    assert call().status == "refused"
