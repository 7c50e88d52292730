"""A new gate is one class and one line of the list, and then it shows everywhere."""

import re
import textwrap
from pathlib import Path

import pytest

from toolhub import DisabledError, ForbiddenError, InvalidInputError
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.calls.result_steps import RESULT_STEPS, cut_to_size
from toolhub.runtime.controls.allowances import allow_like
from toolhub.runtime.controls.states import import_state
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.gates.gate import Gate, Hold
from toolhub.runtime.gates.order import GATES
from toolhub.runtime.why.explanation import explain
from toolhub.store.models import Call

DOCS = Path(__file__).parents[3] / "docs"


class Frozen(Gate):
    name = "frozen"

    def ask(self, question):
        if "frozen" in question.tool.settings.tags:
            raise DisabledError("It is frozen.")


class NoLargeAmounts(Gate):
    name = "amounts"
    reads_arguments = True

    def ask(self, question):
        if question.arguments["amount"] > 100:
            raise ForbiddenError(f"Too much, for {question.arguments}.")


class Late(Gate):
    name = "late"

    def ask(self, question):
        return Hold("It is late.")


class SecondCallWaits(Gate):
    name = "second"
    needs_database = True

    def ask(self, question):
        return Hold("It has been called before.") if Call.objects.filter(tool="work").exists() else None


@pytest.fixture
def add_gate():
    listed = GATES.copy()
    yield lambda gate: GATES.insert([each.name for each in GATES].index("rules"), gate)
    GATES[:] = listed


def why(hub, **options):
    return explain(hub.database, hub.registry, SYSTEM, "work", **options)


def test_a_new_gate_shows_in_a_refusal_in_why_in_what_if_and_on_the_card(
    hub, add_gate, register, call, ended, read
):
    add_gate(Frozen())
    register(requires_approval=True)
    waiting = call()
    assert ("frozen", "pass") in [(each.gate, each.verdict) for each in why(hub).gates]
    assert "blocked" not in read("/approvals/")

    state = hub.tools.get_state()
    state["tools"] = {"work": {"tags": ["frozen"]}}
    [changed] = import_state(hub.database, SYSTEM, state, dry_run=True).what_if.calls
    assert (changed.before, changed.after, changed.reason) == ("held", "refused", "It is frozen.")

    change_tools(hub.database, SYSTEM, {"work": {"tags": ["frozen"]}})
    refused = call({"n": 2})
    assert (refused.refused_by, refused.error_code, refused.error_message) == (
        "frozen",
        "disabled",
        "It is frozen.",
    )
    assert why(hub).summary == "A call would be refused. It is frozen."
    assert "It would be blocked if approved now: It is frozen." in read("/approvals/")
    hub.approvals.approve(SYSTEM, waiting.id)
    assert ended(waiting).refused_by == "frozen"


def test_a_gate_on_arguments_checks_an_edit_and_quotes_no_secret(hub, add_gate, register, call):
    add_gate(NoLargeAmounts())
    register(requires_approval=True)
    waiting = call({"amount": 5, "password": "hunter2-secret"})

    with pytest.raises(ForbiddenError, match=r"Too much.*\[hidden\]"):
        hub.approvals.approve(SYSTEM, waiting.id, arguments=waiting.arguments | {"amount": 500})

    assert Call.objects.get(id=waiting.id).status == "pending"
    assert "hunter2" not in call({"amount": 500, "password": "hunter2-secret"}).error_message
    assert ("amounts", "skipped") in [(each.gate, each.verdict) for each in why(hub).gates]


def test_a_gate_that_needs_the_database_sees_its_batch_and_may_hold(
    hub, add_gate, register, call_all, ended, runs
):
    add_gate(SecondCallWaits())
    register()

    first, second = call_all([CallRequest("work", {"n": n}, SYSTEM) for n in (1, 2)])

    assert (first.status, second.hold_reason) == ("succeeded", "It has been called before.")
    assert why(hub).outcome == "waits"
    hub.approvals.approve(SYSTEM, second.id)
    assert (ended(second).status, runs) == ("succeeded", [{"n": 1}, {"n": 2}])


@pytest.mark.parametrize("gate", [Late, SecondCallWaits])
def test_no_allowance_is_offered_for_what_another_gate_holds(hub, add_gate, register, call, read, gate):
    register()
    call({"n": 1})
    add_gate(gate())
    waiting = call({"n": 2})

    assert "for an hour" not in read("/approvals/")
    with pytest.raises(InvalidInputError, match=f"The gate '{gate.name}' held this call"):
        allow_like(hub.database, SYSTEM, waiting.id, "hour")
    assert why(hub).gates[-1].detail == "Neither the tool nor a rule asks for it."


def test_a_gate_that_breaks_lets_nothing_run(hub, add_gate, register, call, runs):
    add_gate(NoLargeAmounts())
    register()
    with pytest.raises(KeyError):
        call({})
    assert runs == []


def test_a_new_result_step_changes_what_is_stored(hub, register, call):
    def shout(result):
        result.value = result.value.upper()

    register()
    RESULT_STEPS.insert(RESULT_STEPS.index(cut_to_size), shout)
    try:
        assert call({"answer": "done"}).result == "DONE"
    finally:
        RESULT_STEPS.remove(shout)


def test_the_manual_lists_every_gate_in_order():
    table = (DOCS / "calls.md").read_text().partition("| gate |")[2].partition("\n\n")[0]
    assert re.findall(r"(?m)^\| (\w+) \|", table) == [gate.name for gate in GATES]


def test_the_manuals_gate_works_as_written(hub, add_gate, register, call, advance):
    source = re.search(r"(?s)```python\n(.*?)```", (DOCS / "architecture.md").read_text())[1]
    exec(textwrap.dedent(source), names := {})
    add_gate(names["WeekdaysGate"]())
    register(tags=["weekdays"])
    week = []
    for _ in range(7):
        week.append(call().refused_by)
        advance(86_400)
    assert week.count("weekdays") == 2
