import json
import math

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from toolhub import Condition, ConditionFailedError, InvalidInputError, SelectionContext, Tool
from toolhub.core.policy.callers import local_caller
from toolhub.core.policy.catalog import Catalog, Switch
from toolhub.core.policy.governed import govern
from toolhub.core.policy.selection import consider

NAMES, SPACES = [f"tool{'x' * size}" for size in range(8)], ["a", "b", "c"]
# Each condition, with what it means.
CONDITIONS = {
    Condition("mode", 'mode == "executing"'): lambda context: context.mode == "executing",
    Condition("custom", "custom.level > 1"): lambda context: context.custom.get("level", 0) > 1,
    Condition("custom", lambda context: context.custom["level"] < 3): lambda context: (
        context.custom.get("level", 3) < 3
    ),
    Condition("context", lambda context: 1): lambda context: False,
}
tool_lists = st.lists(
    st.builds(
        lambda name, text, **options: Tool(name, text, {"description": text[:5]}, print, **options),
        st.sampled_from(NAMES),
        st.text("aé ", max_size=60),
        enabled=st.sampled_from([True, True, True, False]),
        namespace=st.sampled_from(SPACES),
        priority=st.integers(-1, 1),
        conditions=st.just([]) | st.lists(st.sampled_from(list(CONDITIONS)), max_size=2),
    ),
    unique_by=lambda tool: tool.name,
)
contexts = st.builds(
    SelectionContext,
    mode=st.sampled_from([None, "planning", "executing"]),
    recent_tools=st.lists(st.sampled_from(NAMES), max_size=2),
    token_budget=st.none() | st.integers(0, 150),
    custom=st.fixed_dictionaries({}, optional={"level": st.integers(0, 4)}),
)
off_namespaces = st.sets(st.sampled_from(SPACES), max_size=1)


def cost(tool):
    schema = json.dumps(tool.parameters, separators=(",", ":"), ensure_ascii=False)
    return (
        math.ceil(len(tool.name) / 4) + math.ceil(len(tool.description) / 4) + math.ceil(len(schema) / 4) + 20
    )


def expected(tools, off, context):
    left, names = math.inf if context.token_budget is None else context.token_budget, []
    for tool in [tool for priority in (1, 0, -1) for tool in tools if tool.priority == priority]:
        is_on = tool.enabled and tool.namespace not in off
        passes = all(CONDITIONS[each](context) for each in tool.conditions)
        if is_on and passes and tool.name not in context.recent_tools and cost(tool) <= left:
            left -= cost(tool)
            names.append(tool.name)
    return names


@settings(max_examples=100)
@given(tool_lists, off_namespaces, contexts)
def test_every_tool_is_offered_as_the_manual_says_or_has_a_reason(tools, off, context):
    catalog = Catalog(namespaces={name: Switch(False) for name in off})
    governed = [govern(catalog, tool.name, tool) for tool in tools]

    weighed = list(consider(governed, local_caller("script:one", "one"), context, timezone.now()))

    assert [tool.name for tool, reason in weighed if not reason] == expected(tools, off, context)
    assert sorted(tool.name for tool, _ in weighed) == sorted(tool.name for tool in tools)


def test_one_agent_selects_as_the_manual_says_through_any_series_of_changes(new_agent):
    agent = new_agent()

    @settings(max_examples=20)
    @given(tool_lists, off_namespaces, contexts)
    def check(tools, off, context):
        agent.set_tools(tools)
        for name in SPACES:
            (agent.tools.disable_namespace if name in off else agent.tools.enable_namespace)(name)
        assert [tool.name for tool in agent.tools.select_for_context(context)] == expected(
            tools, off, context
        )

    check()


def test_a_tool_that_does_not_fit_is_skipped_and_the_scan_goes_on(tools):
    big, small = Tool("big", "x" * 400, execute=print, priority=1), Tool("s", execute=print)
    tools.register_all([big, small])
    for budget, names in ((0, []), (25, []), (26, ["s"]), (126, ["big"]), (152, ["big", "s"])):
        assert [
            tool.name for tool in tools.select_for_context(SelectionContext(token_budget=budget))
        ] == names


@pytest.mark.parametrize(
    ("predicate", "cause"),
    [
        (lambda context: context.custom["role"], "KeyError: 'role'"),
        (lambda context: "yes", "it gave a str"),
        ('custom.role == "admin"', "role"),
    ],
)
def test_a_condition_that_breaks_hides_only_its_tool_and_holds_at_call_time(
    tools, add, runs, predicate, cause
):
    add("guarded", conditions=[Condition("custom", predicate)])
    add("plain")

    assert [tool.name for tool in tools.select_for_context()] == ["plain"]
    with pytest.raises(ConditionFailedError, match=f"could not be evaluated: .*{cause}"):
        tools.execute_sync("guarded")
    assert runs == []


def test_a_context_of_another_type_is_refused(hub):
    with pytest.raises(InvalidInputError, match="SelectionContext, not a dict"):
        hub.tools.select_for_context({"mode": "executing"})
