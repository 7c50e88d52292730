import pytest

from tests.support.apps import App, refusal
from toolhub import Tool
from toolhub.core import limits

ACCOUNT = {"type": "object", "properties": {"days": {"type": "integer", "default": 1}}, "required": ["id"]}


def stored(operator, name):
    return operator.get(f"/api/v1/tools/{name}").json()


def test_a_tool_appears_on_first_use_in_the_apps_namespace(app, operator):
    app.go("close")
    wanted = {"namespace": "crm", "provider": "app:crm", "timeout": 3600, "enabled": True}
    assert stored(operator, "crm__close").items() >= wanted.items()


def test_a_declaration_says_which_tools_to_offer_and_writes_only_news(hub, app, operator):
    app.declare({"name": "close", "description": "Close it."}, {"name": "look up", "parameters": ACCOUNT})
    operator.patch("/api/v1/tools/crm__close", json={"enabled": False})
    revision = hub.refresh().revision
    close, look_up = app.declare({"name": "close"}, {"name": "look up"}).json()["items"]
    assert (close["name"], close["offered"], "switched off" in close["reason"]) == ("close", False, True)
    assert (look_up["name"], look_up["offered"]) == ("look up", True)
    assert stored(operator, "crm__close")["description"] == "Close it."
    assert stored(operator, look_up["tool"])["parameters"] == ACCOUNT
    assert hub.refresh().revision == revision


def test_a_schema_is_not_enforced_and_its_defaults_reach_no_rule(app, operator, setting):
    app.declare({"name": "close", "parameters": ACCOUNT})
    assert app.ask("close", {"days": "[1]"}).json()["arguments"] == {"days": "[1]"}
    setting("close", requires_approval=True)
    rule = {"effect": "allow", "tool": "crm__close", "test": "args.days < 7"}
    assert operator.post("/api/v1/rules", json=rule).status_code == 201
    assert (app.ask("close", {"days": 2}).status_code, app.ask("close").status_code) == (200, 202)


def test_a_later_declaration_never_makes_a_tool_more_free(hub, app):
    app.declare({"name": "close"})
    app.declare({"name": "close", "annotations": {"destructiveHint": True}})
    app.declare({"name": "close", "annotations": {"destructiveHint": False, "readOnlyHint": True}})
    assert app.ask("close").status_code == 202
    assert hub.catalog.tools["crm__close"].declaration["annotations"]["readOnlyHint"] is False


def test_a_tool_that_writes_does_not_become_unknown_by_dropping_its_hint(hub, app):
    for annotations in ({"readOnlyHint": False}, {}):
        app.declare({"name": "send", "annotations": annotations})
    assert [each.settings.access for each in hub.catalog.tools.values() if each.app] == ["write"]


def test_settings_that_wait_for_a_tool_hold_from_its_first_use(hub, app):
    state = hub.tools.get_state()
    hub.tools.load_state(state | {"tools": {"crm__close": {"enabled": False}}})
    assert refusal(app.ask("close")) == (403, "disabled")


def test_nobody_else_is_offered_an_apps_tool_or_can_run_it(hub, api, app, operator):
    app.go("close")
    for client in (app.client, api("agent"), operator):
        assert refusal(client.post("/api/v1/calls", json={"tool": "crm__close"})) == (404, "unknown_tool")
    assert "crm__close" not in api("agent").get("/api/v1/tools").text
    assert "crm__close" not in hub.tools.list()
    assert App(api("agent", app="shop")).ask("close").json()["tool"] == "shop__close"


def test_keys_can_share_an_app_and_others_are_refused(api, app):
    assert App(api("agent", app="crm")).ask("close").json()["tool"] == "crm__close"
    call_id = app.go("close")
    for other in map(App, (api("agent"), api("admin"), api("viewer", app="crm"))):
        answers = [other.declare({"name": "x"}), other.ask("close"), other.report(call_id, result=1)]
        assert [refusal(each) for each in answers] == [(403, "forbidden")] * 3


def test_a_key_whose_namespaces_leave_out_its_app_adds_no_tool(hub, api):
    assert refusal(App(api("agent", app="crm", namespaces=["shop"])).ask("close")) == (403, "forbidden")
    assert "crm__close" not in hub.refresh().tools


@pytest.mark.parametrize("name", ["", "a__b", "a_", "_a", "a b", "a:b", "é", "a" * 41])
def test_an_apps_name_must_keep_its_tools_apart(operator, name):
    answer = operator.post("/api/v1/keys", json={"name": "k", "role": "agent", "app": name})
    assert (answer.status_code, "begins the names of its tools" in answer.text) == (422, True)


def test_an_app_cannot_take_the_name_of_another_tool(hub, app):
    hub.tools.register(Tool("crm__close", "Ours.", None, lambda arguments: None))
    for answer in (app.ask("close"), app.declare({"name": "new"}, {"name": "close"})):
        assert (*refusal(answer), "taken" in answer.text) == (409, "in_use", True)
    assert "crm__new" not in hub.refresh().tools


def test_an_app_has_at_most_a_thousand_tools(hub, api, app, operator):
    tools = [{"name": f"t{number}"} for number in range(limits.APP_TOOLS + 1)]
    assert app.declare(*tools[:-2]).status_code == 200
    answers = [app.declare(*tools), app.declare(*tools[-2:])]
    assert "crm__t999" not in hub.refresh().tools
    app.go("t999")
    for answer in (*answers, app.ask("t1000")):
        assert (*refusal(answer), "1,000 tools" in answer.text) == (413, "too_large", True)
    App(api("agent", app="shop")).go("t1000")
    assert operator.delete("/api/v1/tools/crm__t0").status_code == 204
    app.go("t1000")


@pytest.mark.parametrize(
    ("tool", "status", "words"),
    [
        ({"name": ""}, 422, "name"),
        ({"name": "a\0"}, 422, "name"),
        ({"name": "first"}, 422, "listed twice"),
        ({"name": "x", "parameters": []}, 422, "parameters"),
        ({"name": "x", "timeout": 1}, 422, "timeout"),
        ({"name": "x", "description": "x" * limits.MIB}, 413, "'x' is larger than the limit of 1 MiB"),
    ],
    ids=["empty", "NUL", "twice", "no object", "a setting", "large"],
)
def test_a_bad_declaration_names_its_fault_and_stores_nothing(hub, app, tool, status, words):
    answer = app.declare({"name": "first"}, tool)
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True)
    assert "crm__first" not in hub.refresh().tools


def test_two_names_that_the_hub_would_spell_alike_are_refused(app):
    rewritten = app.declare({"name": "look up"}).json()["items"][0]["tool"].removeprefix("crm__")
    answer = app.declare({"name": "look up"}, {"name": rewritten})
    assert (answer.status_code, "listed twice" in answer.text) == (422, True)


def test_an_apps_namespace_can_be_guarded_before_its_first_call(api, app, operator):
    assert operator.post("/api/v1/rules", json={"effect": "ask", "namespace": "crm"}).status_code == 201
    assert app.ask("close").status_code == 202
    moved = App(api("agent", name="moved"))
    operator.patch("/api/v1/keys/moved", json={"app": "shop"})
    assert operator.patch("/api/v1/namespaces/shop", json={"enabled": False}).status_code == 200
    assert refusal(moved.ask("close")) == (403, "disabled")
