"""A tool's own page: its schema, settings, conditions and breaker, and Try it."""

import html
import re

import pytest

from tests.support.pages import text_of
from tests.support.waiting import wait_until
from toolhub import BreakerConfig, Condition, SelectionContext, Tool
from toolhub.core.errors import ToolFailedError
from toolhub.store.models import Call
from toolhub.store.models import Condition as StoredCondition
from toolhub.web.views.tools.schema import MOST_ROWS, parameters
from toolhub.web.views.tools.settings import FIELDS

SCHEMA = {
    "type": "object",
    "required": ["order"],
    "properties": {
        "order": {"type": "string", "description": "Which one."},
        "amount": {"type": "integer", "minimum": 1, "default": 5},
        "password": {"type": "string"},
    },
}


def work(arguments):
    if arguments["order"] == "bad":
        raise RuntimeError("no such order")
    return arguments


@pytest.fixture
def person(hub, visitor):
    hub.provide("plugin:shop", [Tool("refund", "Pays back.", SCHEMA, work, timeout=30, tags=["money"])])
    return visitor("operator")


def change(client, setting, value):
    return client.post("/tools/refund/settings/", {"setting": setting, "value": value})


def shown(client, element):
    return text_of(client.get("/tools/refund/"), element)


def try_it(client, **fields):
    shape = re.search(r'name="shape" value="(\w+)"', client.get("/tools/refund/").text)[1]
    return client.post("/tools/refund/try/", {"shape": shape} | fields)


def ended_call():
    return wait_until(lambda: Call.objects.exclude(ended_at=None).first())


def test_an_unknown_tool_suggests_the_nearest(person):
    reply = person.get("/tools/refnud/")
    assert reply.status_code == 404
    assert "Did you mean 'refund'?" in text_of(reply)


def test_the_schema_reads_as_a_table(person):
    assert "order required string Which one. amount integer default 5 · at least 1" in shown(person, "main")


@pytest.mark.parametrize(
    ("schema", "rows"),
    [
        (
            {"$ref": "#/$defs/node", "$defs": {"node": {"properties": {"next": {"$ref": "#/$defs/node"}}}}},
            [("next", "any")],
        ),
        (
            {"anyOf": [{"properties": {"a": True}}, {"properties": {"b": {"type": ["string", "null"]}}}]},
            [("a", "any"), ("b", "string or null")],
        ),
        (
            {
                "properties": {
                    "lines": {"type": "array", "items": {"type": "object", "properties": {"$x": {}}}}
                }
            },
            [("lines", "array of object"), ("lines[].$x", "any")],
        ),
        (
            {
                "properties": {
                    "at": {"anyOf": [{"type": "object", "properties": {"x": {}}}, {"type": "null"}]}
                }
            },
            [("at", "object or null"), ("at.x", "any")],
        ),
        ({"properties": {"pair": {"type": "array", "items": []}}}, [("pair", "array")]),
        ({"type": "object"}, []),
    ],
)
def test_real_schemas_have_a_table(schema, rows):
    assert [(row.parent + row.name, row.type) for row in parameters(schema)] == rows


def test_a_huge_schema_is_cut():
    assert len(parameters({"properties": {str(number): {} for number in range(5000)}})) == MOST_ROWS


def test_every_setting_is_on_the_page(hub, person):
    settings = hub.catalog.tools["refund"].settings
    names = {*type(settings).model_fields, *(f"breaker.{name}" for name in vars(settings.breaker))}
    assert set(FIELDS) == names - {"enabled", "breaker"}


def test_a_setting_shows_its_declared_value_and_resets_to_it(hub, person):
    change(person, "timeout", "2.5")
    assert shown(person, "setting-timeout") == "Time limit 2.5 s code sets 30 s"
    assert "tool:changed" in shown(person, "main")
    person.post("/tools/refund/reset/", {"setting": "timeout"})
    assert hub.catalog.tools["refund"].overrides == {}


def test_each_kind_of_setting_keeps_its_type(hub, person):
    for setting, value in {"priority": "7", "tags": " a, b,,a ", "category": "12", "rate_limit": ""}.items():
        change(person, setting, value)
    person.post("/tools/refund/settings/requires_approval/", {"enabled": "true"})
    wanted = {
        "priority": 7,
        "tags": ["a", "b"],
        "category": "12",
        "rate_limit": None,
        "requires_approval": True,
    }
    assert hub.catalog.tools["refund"].overrides == wanted


def test_breaker_settings_reset_one_at_a_time(hub, person):
    change(person, "breaker.window", "10")
    change(person, "breaker.failure_threshold", "9")
    person.post("/tools/refund/reset/", {"setting": "breaker.window"})
    assert hub.catalog.tools["refund"].settings.breaker == BreakerConfig(failure_threshold=9)
    person.post("/tools/refund/reset/", {"setting": "breaker.failure_threshold"})
    assert hub.catalog.tools["refund"].overrides == {}


def test_a_bad_setting_is_named_and_changes_nothing(hub, person):
    for setting, value, words in [
        ("timeout", "soon", "must be a number"),
        ("timeout", "inf", "'timeout'"),
        ("priority", "1.5", "integer"),
        ("rate_limit", "often", "10/minute"),
        ("namespace", "", "'namespace'"),
        ("timeuot", "1", "Did you mean 'timeout'?"),
    ]:
        reply = change(person, setting, value)
        assert (reply.status_code, words in reply.text) == (400, True), reply.text
    assert person.post("/tools/refund/reset/", {"setting": "breaker.nothing"}).status_code == 400
    assert hub.catalog.tools["refund"].overrides == {}


@pytest.mark.parametrize(
    ("field", "operator_name", "value", "passes", "fails"),
    [
        ("mode", "is", 'a "b" \\ é', {"mode": 'a "b" \\ é'}, {"mode": "a"}),
        ("mode", "is one of", "a, b", {"mode": "b"}, {"mode": "c"}),
        ("input", "contains", "refund", {"input": "a refund!"}, {}),
        ("current_task", "starts with", "ship", {"current_task": "shipping"}, {"current_task": "reship"}),
        ("custom", "is", "true", {"custom": {"a-b": True}}, {}),
        ("custom", "is not", "guest", {"custom": {"a-b": "admin"}}, {}),
        ("custom", "contains", "hr", {"custom": {"a-b": ["it", "hr"]}}, {"custom": {"a-b": ["three"]}}),
        ("custom", "contains", "7", {"custom": {"a-b": [{}, 7]}}, {"custom": {"a-b": []}}),
        ("custom", "contains", "hr", {"custom": {"a-b": "three"}}, {"custom": {"a-b": "two"}}),
        ("custom", "is above", "2", {"custom": {"a-b": "3"}}, {"custom": {"a-b": 2}}),
        ("custom", "is below", "-1e3", {"custom": {"a-b": -2000}}, {"custom": {"a-b": 0.5}}),
    ],
)
def test_the_simple_form_builds_what_it_says(hub, person, field, operator_name, value, passes, fails):
    form = {"style": "simple", "field": field, "attribute": "a-b", "operator": operator_name, "value": value}
    assert person.post("/tools/refund/conditions/", form).status_code == 200
    assert hub.tools.select_for_context(SelectionContext(**passes))
    assert not hub.tools.select_for_context(SelectionContext(**fails))


def test_cel_is_checked_without_being_stored(person):
    def check(expression):
        return html.unescape(
            person.post("/tools/-check-condition/", {"type": "mode", "expression": expression}).text
        )

    assert "undeclared reference to 'mood'" in check('mood == "a"')
    assert "must give true or false" in check("mode")
    assert "notice good" in check('mode == "a"')
    assert not StoredCondition.objects.exists()


def test_a_condition_is_edited_removed_and_put_back(hub, person):
    person.post("/tools/refund/conditions/", {"type": "mode", "expression": "true"})
    which = {"condition": StoredCondition.objects.get().pk}
    person.post("/tools/refund/conditions/", which | {"type": "custom", "expression": "false"})
    offer = person.post("/tools/refund/conditions/remove/", which).json()["undo"]
    assert hub.catalog.tools["refund"].conditions == ()
    person.post(offer["path"], offer["values"])
    assert hub.catalog.tools["refund"].conditions == (Condition("custom", "false"),)


def test_a_scripts_predicate_is_listed_and_its_tool_cannot_be_tried(hub, person):
    def is_weekday(context):
        return True

    hub.tools.register(Tool("mine", "", None, dict, conditions=[Condition("custom", is_weekday)]))
    page = person.get("/tools/mine/")
    assert "is_weekday (Python) in code" in text_of(page)
    assert "only that script can call it" in text_of(page, "try")
    assert "Remove the condition" not in page.text


def test_an_open_breaker_shows_its_cause_and_timeline(hub, person):
    for _ in range(3):
        with pytest.raises(ToolFailedError):
            hub.tools.execute_sync("refund", {"order": "bad"})
    assert re.match("tripped open .*no such order", shown(person, "timeline"))
    assert shown(person, "tool-status").startswith(
        "Free Ask Never blocked its breaker tripped, trial call in"
    )
    assert "3 of 3 failures" in shown(person, "main")
    assert "Errors 3 100% of calls" in shown(person, "main")


def test_try_it_makes_a_recorded_call_with_typed_and_masked_arguments(person):
    reply = try_it(person, **{"argument-0": "7", "argument-1": "12", "argument-2": "hunter2hunter2"})
    call = ended_call()
    assert (call.status, call.caller, call.door) == ("succeeded", "operator", "dashboard")
    assert call.arguments == {"order": "7", "amount": 12, "password": "[hidden]"}
    assert "hunter2" not in reply.text


def test_try_it_passes_the_gates_with_the_context_given(hub, person):
    person.post("/tools/refund/conditions/", {"type": "mode", "expression": 'mode == "a" && custom.b == 1'})
    person.post("/tools/refund/settings/requires_approval/", {"enabled": "true"})
    call = {"style": "json", "arguments": '{"order": "7"}'}
    assert "is not available here" in try_it(person, **call).text
    assert "requires approval" in try_it(person, **call, mode="a", custom='{"b": 1}').text


def test_try_it_refuses_what_it_cannot_read(person):
    assert "Arguments is not JSON" in try_it(person, style="json", arguments="{'a': 1}").text
    assert "must be a JSON object" in try_it(person, style="json", arguments="[]").text
    assert "Reload the page" in try_it(person, shape="of an older version").text
    assert not Call.objects.exists()


def test_try_it_says_when_a_result_is_a_replay(person):
    person.post("/tools/refund/settings/dedupe_seconds/", {"value": "600"})
    call = {"style": "json", "arguments": '{"order": "7"}'}
    assert "This is a replay" not in try_it(person, **call).text
    ended_call()
    assert "This is a replay" in try_it(person, **call).text
