import pytest

from toolhub import Condition, InvalidInputError, Tool, TooLargeError, UnknownToolError, tool
from toolhub.core import limits


def ping() -> str:
    """Answer."""
    return "pong"


def test_a_function_becomes_a_tool_with_the_default_options(tools):
    tools.register(ping)

    found = tools.get("ping")
    assert (found.description, found.enabled, found.namespace, found.priority) == (
        "Answer.",
        True,
        "default",
        0,
    )
    assert (found.requires_approval, found.idempotent, found.timeout) == (False, True, 60)
    assert tools.has("ping")
    assert tools.execute_sync("ping") == "pong"


def test_a_tool_that_nothing_changes_is_handed_back_itself(tools):
    given = tool(ping)
    assert tools.register(given) is tools.get("ping") is tools.select_for_context()[0] is given


def test_every_option_is_kept(tools, add):
    options = {
        "namespace": "n",
        "priority": 3,
        "tags": ["t"],
        "category": "c",
        "source": "s",
        "enabled": False,
    }
    options |= {"requires_approval": True, "approval_timeout": 5, "idempotent": False, "dedupe_seconds": 2}
    options |= {"timeout": 9, "rate_limit": "10/minute", "cost": 0.5, "sensitive": ["pin"]}
    add(**options)
    assert {name: getattr(tools.get("work"), name) for name in options} == options


def test_names_come_in_registration_order_by_namespace_category_and_tag(tools, add):
    add("c", namespace="db", tags=["read", "slow"], priority=-1)
    add("a", category="mail", tags=["read"], enabled=False)
    add("b", namespace="db", category="mail", priority=9)

    assert tools.list() == ["c", "a", "b"]
    assert tools.list_enabled() == tools.get_by_namespace("db") == ["c", "b"]
    assert tools.get_by_category("mail") == ["a", "b"]
    assert tools.get_by_tag("read") == ["c", "a"]
    assert tools.get_by_tag("rea") == []


def test_registering_again_replaces_the_definition_and_the_options_given_and_keeps_the_rest(tools, add):
    never = Condition("custom", lambda context: False)
    add("ping", namespace="db", priority=5, tags=["old"], conditions=[never])
    add("later")
    tools.disable("ping")

    tools.register(tool(ping, priority=7), tags=["new"])

    found = tools.get("ping")
    assert (found.description, found.priority, found.tags) == ("Answer.", 7, ["new"])
    assert (found.namespace, found.enabled, found.conditions) == ("db", False, [never])
    assert tools.list() == ["ping", "later"]


def test_an_unregistered_tool_is_gone(tools, add):
    add()
    assert tools.unregister("work") is True

    assert (tools.has("work"), tools.get("work"), tools.is_enabled("work"), tools.list()) == (
        False,
        None,
        False,
        [],
    )
    assert tools.unregister("work") is False
    with pytest.raises(UnknownToolError):
        tools.execute_sync("work")


@pytest.mark.parametrize(
    "method",
    ["enable", "disable", "get_tool_circuit_breaker_metrics", "reset_tool_circuit_breaker", "execute_sync"],
)
def test_an_unknown_name_suggests_the_nearest(tools, add, method):
    add("weather")
    with pytest.raises(UnknownToolError, match="Did you mean 'weather'"):
        getattr(tools, method)("wether")


@pytest.mark.parametrize(
    "options", [{"priorty": 1}, {"priority": "high"}, {"enabled": "false"}, {"conditions": [print]}]
)
def test_a_bad_option_is_named_and_nothing_is_registered(tools, options):
    with pytest.raises(InvalidInputError, match=next(iter(options))):
        tools.register_all([ping, Tool("other", execute=print)], **options)
    assert tools.list() == []


def test_many_tools_past_the_limit_are_all_refused(tools, monkeypatch):
    monkeypatch.setattr(limits, "TOOLS", 2)
    with pytest.raises(TooLargeError):
        tools.register_all(Tool(name, execute=print) for name in "abc")
    assert tools.list() == []
