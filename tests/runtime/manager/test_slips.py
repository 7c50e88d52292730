"""A slip in Python gets its natural result or a clear error, and never leaves a guard idle."""

from functools import partial

import pytest
from pydantic import BaseModel

import toolhub
from toolhub import Agent, InvalidInputError, SelectionContext, Tool, ToolContext, tool
from toolhub.runtime.controls import states
from toolhub.runtime.controls.tools import change_tools


def pay(pin: str, amount: int | None = None) -> str:
    """Pay."""
    return f"{pin}:{amount}"


class Greeter:
    async def __call__(self, name: str) -> str:
        return f"Hello, {name}"


class Card(BaseModel, extra="forbid"):
    pin: str
    spare: "Card | None" = None


async def stream(arguments: dict):
    yield arguments


@pytest.mark.parametrize("check", [Greeter().__call__, Greeter(), partial(Greeter()), stream])
def test_a_check_that_would_never_run_is_refused(check):
    with pytest.raises(InvalidInputError, match="`check` must be a plain function"):
        tool(pay, check=check)


def test_an_async_generator_is_no_tool():
    with pytest.raises(InvalidInputError, match="async generator"):
        tool(stream)


def test_a_mistyped_sensitive_name_is_refused(tools):
    def nested(cards: list[Card]): ...
    def asking(pin: str, context: ToolContext): ...

    for function in (pay, nested, asking):
        with pytest.raises(InvalidInputError, match="Did you mean 'pin'"):
            tool(function, sensitive=["pni"])
        with pytest.raises(InvalidInputError, match="Did you mean 'pin'"):
            tools.register(function, sensitive=["pni"])
        tools.register(function, sensitive=["pin"])


def test_a_sensitive_name_that_may_match_is_accepted():
    def free_form(card: dict): ...
    def untyped(card): ...
    def pair(name: str, value: str): ...
    def asking(order: str, context: ToolContext): ...

    for function in (free_form, untyped, pair, asking):
        assert tool(function, sensitive=["pin"]).sensitive == ["pin"]
    assert Tool("open", execute=print, sensitive=["pin"])


def test_an_operators_mistyped_sensitive_name_is_refused(hub, operator):
    hub.tools.register(pay)
    with pytest.raises(InvalidInputError, match="Did you mean 'pin'"):
        change_tools(hub.database, operator, {"pay": {"sensitive": ["pni"], "priority": 3}})
    assert [(each.sensitive, each.priority) for each in hub.tools.select_for_context()] == [([], 0)]


def test_a_stray_sensitive_name_from_a_state_breaks_nothing(hub, operator):
    states.import_state(
        hub.database, operator, hub.tools.get_state() | {"tools": {"pay": {"sensitive": ["pni"]}}}
    )
    hub.tools.register(pay)  # only now could the name have been checked
    change_tools(hub.database, operator, {"pay": {"sensitive": ["pni", "pin"]}})
    assert [each.sensitive for each in hub.tools.select_for_context()] == [["pni", "pin"]]


def test_a_mistyped_namespace_is_warned_about(tools, add, caplog):
    add(namespace="shop")
    for name in ("shop", "later", "shpo"):
        tools.disable_namespace(name)
    assert caplog.messages == ["No tool is in the namespace 'shpo'. Did you mean 'shop'?"]


def test_a_states_rule_for_an_unknown_tool_gets_a_note(hub, operator):
    hub.tools.register(pay)
    state = hub.tools.get_state() | {"rules": [{"effect": "deny", "tool": name} for name in ("pay", "pya")]}
    (note,) = states.import_state(hub.database, operator, state, dry_run=True).notes
    assert note.endswith("not registered yet: pya.")


def test_partials_and_callable_objects_are_tools(tools):
    bound, _ = tools.register_all([partial(pay, pin="1234"), Greeter()])
    assert (bound.description, list(bound.parameters["properties"])) == ("Pay.", ["amount"])
    assert tools.execute_sync("pay", {"amount": 5}) == "1234:5"
    assert tools.execute_sync("Greeter", {"name": "Ada"}) == "Hello, Ada"


def test_a_tool_stands_for_its_name(tools):
    added = tools.register(pay)
    assert tools.execute_sync(added, {"pin": "1"}) == "1:None"
    tools.disable(added)
    assert not tools.is_enabled(added)
    with pytest.raises(InvalidInputError, match="name or a Tool"):
        tools.disable(pay)
    assert tools.unregister(added)


def test_an_agent_takes_one_tool_or_none(hub):
    made = [Agent.create("openai", "unused", given).list_tools() for given in (None, pay, tool(pay))]
    assert made == [[], ["pay"], ["pay"]]
    with pytest.raises(InvalidInputError, match="not 'pay'"):
        Agent.create("openai", "unused", "pay")


def test_recent_tools_is_not_one_name():
    with pytest.raises(InvalidInputError, match="list of names"):
        SelectionContext(recent_tools="weather")


def test_a_star_import_starts_nothing_and_hides_no_builtin(project):
    done = project.script("from toolhub import *; print(Agent.__name__, DeniedError.code, open.__module__)")
    assert done.stdout == f"{toolhub.Agent.__name__} denied {open.__module__}\n"
    assert not project.home.exists()
