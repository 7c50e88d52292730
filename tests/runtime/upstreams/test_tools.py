import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.upstreams.fakes import spec
from tests.support.upstreams.odd_tools import ODD_NAMES, ODD_SCHEMAS
from tests.support.waiting import wait_until
from toolhub import (
    DisabledError,
    InterruptedError,
    InvalidArgumentsError,
    InvalidInputError,
    ToolFailedError,
    UnknownToolError,
)
from toolhub.core import limits
from toolhub.core.upstreams.definitions import hub_name
from toolhub.runtime.upstreams import controls as upstreams

PORTABLE = re.compile(r"[A-Za-z0-9_-]{1,64}")


def test_tools_join_the_upstreams_namespace_and_pass_the_pipeline(desk, fake):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    server = fake(spec("count", inputSchema=schema), spec("wipe", annotations={"destructiveHint": True}))
    desk.add(server)

    tool = desk.hub.tools.get("up__count")
    assert (tool.namespace, tool.source, tool.requires_approval) == ("up", "mcp", False)
    assert desk.hub.tools.get("up__wipe").requires_approval
    assert desk.call("up__count", n=1)["structuredContent"] == {"n": 1}
    with pytest.raises(InvalidArgumentsError):
        desk.call("up__count", n="one")
    assert server.calls == [["count", {"n": 1}]]


def test_odd_schemas_and_names_list_and_run(desk, fake):
    odd = [spec(name, inputSchema=schema) for name, (schema, _) in ODD_SCHEMAS.items()]
    desk.add(fake(*odd, *ODD_NAMES, page_size=4))

    tools = desk.tools()
    assert {name: tool["problem"] for name, tool in tools.items()} == dict.fromkeys(
        [*ODD_SCHEMAS, *ODD_NAMES], ""
    )
    for name, tool in tools.items():
        arguments = ODD_SCHEMAS.get(name, (None, {}))[1]
        result = desk.hub.tools.execute_sync(tool["name"], arguments)
        assert PORTABLE.fullmatch(tool["name"])
        assert (result["content"][0]["text"], result["structuredContent"]) == (name, arguments)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "a_", "a__b"]),
            st.lists(st.sampled_from(["b", "_", "c", ".", "é", "x" * 60]), min_size=1).map("".join),
        )
    )
)
def test_mapped_names_are_portable_and_distinct(pairs):
    taken = set()
    for upstream, tool in pairs:
        name = hub_name(upstream, tool, taken)
        assert PORTABLE.fullmatch(name)
        assert name not in taken
        taken.add(name)


def test_names_that_would_collide_each_reach_their_own_server(desk, fake):
    first, second = fake("b__c", "search"), fake("c", "search")
    desk.add(first, "a")
    desk.add(second, "a__b")
    names = {
        name: {remote: tool["name"] for remote, tool in desk.tools(name).items()} for name in ("a", "a__b")
    }

    for upstream, tools in names.items():
        for name in tools.values():
            desk.call(name, to=upstream)
    assert first.calls == [["b__c", {"to": "a"}], ["search", {"to": "a"}]]
    assert second.calls == [["c", {"to": "a__b"}], ["search", {"to": "a__b"}]]

    upstreams.remove_upstream(desk.hub, desk.admin, "a")
    assert [tool["name"] for tool in desk.reconnect("a__b")["tools"]] == list(names["a__b"].values())


def test_a_broken_tool_shows_why_and_harms_no_other(desk, fake):
    broken = {
        "type": (
            spec("type", inputSchema={"type": "object", "properties": {"a": {"type": "strng"}}}),
            "properties.a",
        ),
        "id": (spec("id", inputSchema={"$id": "http://[", "$ref": "http://["}), "cannot be used"),
        "text": (spec("text", inputSchema="none"), "'parameters'"),
        "ref": (spec("ref", inputSchema={"$ref": "other.json"}), "points outside"),
        "hints": (spec("hints", annotations=[1]), "'annotations'"),
        "task": (spec("task", execution={"taskSupport": "required"}), "MCP task"),
        "huge": (spec("huge", description="x" * 2 * limits.MIB), "1 MiB"),
        "twice": (spec("twice"), "two different tools"),
    }
    entries = [entry for entry, _ in broken.values()]
    added = desk.add(fake("one", *entries, spec("twice", description="Other."), {"name": 7}, {"name": "two"}))

    assert desk.hub.tools.get_by_namespace("up") == ["up__one", "up__two"]
    assert "no usable name" in added["warning"]
    tools = desk.tools()
    for name, (_, reason) in broken.items():
        assert tools[name]["status"] == "unusable"
        assert reason in tools[name]["problem"]


def test_a_cursor_that_never_advances_ends_the_listing_with_a_message(desk, fake):
    added = desk.add(fake("one", "two", stuck_cursor="0"))
    assert "never advances" in added["warning"]
    assert desk.hub.tools.get_by_namespace("up") == ["up__one", "up__two"]


def test_an_empty_cursor_ends_the_list(desk, fake):
    added = desk.add(fake("one", "two", "three", page_size=2, page_extras={"nextCursor": ""}))
    assert (added["available"], added["warning"]) == (3, "")


def test_tools_past_the_hubs_limit_are_refused_by_name_of_the_limit(desk, fake, monkeypatch):
    monkeypatch.setattr(limits, "TOOLS", 3)
    desk.add(fake("a", "b"))
    added = desk.add(fake("c", "d"), "more")
    assert (added["status"], "limit of 3 tools" in added["last_error"]) == ("broken", True)
    assert desk.hub.tools.list() == ["up__a", "up__b"]


def test_every_kind_of_result_passes_through(desk, fake):
    desk.add(fake("work"))
    image = {"type": "image", "data": "aGk=", "mimeType": "image/png"}
    link = {"type": "resource_link", "uri": "file:///a", "name": "a"}
    for result in (
        {"content": [image, link], "_meta": {"example.com/a": 1}},
        {"content": [], "structuredContent": {"a": None}},
        {"structuredContent": {"a": 1}},
    ):
        assert desk.call("up__work", reply={"result": result}) == {"content": [], "isError": False} | result
    posing = {"content": [], "_meta": {"dev.toolhub/code": "denied"}}
    assert "_meta" not in desk.call("up__work", reply={"result": posing})


def test_only_the_upstreams_own_faults_count_toward_its_breaker(desk, fake):
    desk.add(fake("work"))
    refusal = {"content": [{"type": "text", "text": "Not found."}], "isError": True}
    for _ in range(3):
        assert desk.call("up__work", reply={"result": refusal}) == refusal
        assert desk.call("up__work", reply={"error": {"code": -32602, "message": "Bad id."}})["isError"]
    assert desk.hub.tools.get_circuit_breaker_states()["up__work"] == "closed"

    with pytest.raises(ToolFailedError, match="Oops"):
        desk.call("up__work", reply={"error": {"code": -32603, "message": "Oops."}})
    for result in ({"content": 1}, {}):
        with pytest.raises(InterruptedError, match="not valid MCP"):
            desk.call("up__work", reply={"result": result})
    assert desk.hub.tools.get_circuit_breaker_states()["up__work"] == "open"


def test_the_switch_stops_calls_and_the_child_and_revives_no_tool_that_is_off(desk, fake):
    server = fake("one", "two")
    desk.add(server)
    desk.hub.tools.disable("up__two")

    upstreams.switch_upstream(desk.hub, desk.admin, "up", False)
    with pytest.raises(DisabledError, match="upstream 'up' was switched off"):
        desk.call("up__one")
    wait_until(lambda: not server.living)

    upstreams.switch_upstream(desk.hub, desk.admin, "up", True)
    assert desk.hub.tools.list_enabled() == ["up__one"]
    desk.call("up__one")
    assert server.calls == [["one", {}]]


def test_a_removed_upstream_leaves_no_tool_and_no_child(desk, fake):
    server = fake("one", has_child=True)
    desk.add(server)
    with pytest.raises(InvalidInputError, match="already"):
        desk.add(server)

    upstreams.remove_upstream(desk.hub, desk.admin, "up")
    with pytest.raises(UnknownToolError):
        desk.call("up__one")
    wait_until(lambda: not server.living)
