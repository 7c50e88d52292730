"""Real frameworks with scripted models, each in an environment and a process of its own."""

from contextlib import ExitStack, suppress
from functools import cache

import pytest

from tests.client.environments import PACKAGES, AgentError, agent_process, manuals_examples
from tests.support.servers import free_port
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

WAYS = ["langchain", "langchain:async", "langchain:tool_node", "pydantic_ai", "openai_agents"]
REFUND = ("refund", {"order": "A1", "amount": 500})


@pytest.fixture(scope="module")
def process_of(tmp_path_factory):
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(agent_process(name, tmp_path_factory.mktemp(name))))


class Agent:
    """One app's agent, in one way of one framework."""

    def __init__(self, process, app, variant):
        self._process = process
        self._app = app
        self._variant = variant

    def start(self, *turns, **options):
        return self._process.start(self._app, *turns, variant=self._variant, **options)

    def run(self, *turns, **options):
        return self.start(*turns, **options).result(90)

    @property
    def ran(self):
        return self._process.ran(self._app)


@pytest.fixture(params=WAYS)
def agent(request, process_of, app):
    framework, _, variant = request.param.partition(":")
    agent = Agent(process_of(framework), app, variant)
    agent.run()  # the framework is now imported, and the tools are declared
    return agent


def only(*ways):
    return pytest.mark.parametrize("agent", ways, indirect=True)


def test_an_approved_call_runs_in_its_conversations_run_and_the_model_reads_the_note(app, agent):
    app.rule("ask")
    answer = agent.start(REFUND, conversation=f"{app.name}-chat")
    card = app.card()
    assert (card["arguments"], card["run_id"]) == (REFUND[1] | {"notify": True}, f"{app.name}-chat")
    assert agent.ran == []
    app.decide("approve", reason="Only this once.")
    (read,) = answer.result(60)["read"]
    assert read == app.calls("succeeded")[0]["result"] + "\n\nThe approver wrote: Only this once."
    assert agent.ran == [card["arguments"]]
    assert app.tool("refund")["description"] == "Refund an order."
    assert app.tool("refund")["parameters"]["required"] == ["order", "amount"]


def test_a_call_has_the_user_of_its_run_and_what_they_asked_for(app, agent):
    app.rule("deny", 'user == "cy" && input == "Refund it all."', reason="Not for Cy.")
    answers = [agent.run(REFUND, asked={"user": user, "input": "Refund it all."}) for user in ("cy", "di")]
    assert ["Not for Cy." in each["read"][-1] for each in answers] == [True, False]
    assert {call["user"]: call["status"] for call in app.calls()} == {"cy": "refused", "di": "succeeded"}


def test_an_edit_is_what_runs(app, agent):
    app.rule("ask")
    answer = agent.start(REFUND)
    app.decide("approve", arguments={"order": "A1", "amount": 20, "notify": False})
    assert "Refunded 20 on A1" in answer.result(60)["read"][0]
    assert agent.ran == [{"order": "A1", "amount": 20, "notify": False}]


def test_an_edit_that_does_not_fit_runs_nothing(app, agent):
    app.rule("ask")
    answer = agent.start(REFUND)
    app.decide("approve", arguments={"order": "A1", "amount": "plenty"})
    answer.result(60)
    assert (agent.ran, app.statuses()) == ([], ["failed"])


@only("langchain", "pydantic_ai", "openai_agents")
def test_a_misspelt_edit_does_not_run_the_call_unchanged(app, agent):
    app.rule("ask")
    answer = agent.start(REFUND)
    app.decide("approve", arguments=REFUND[1] | {"notifi": False})
    (read,) = answer.result(60)["read"]
    assert (agent.ran, "does not fit" in read, "notifi" in read) == ([], True, True)


@pytest.mark.parametrize(
    ("agent", "call", "shown"),
    [
        ("langchain", ("ship", {"parcel": {"to": "A"}}), {"parcel": {"to": "A", "express": True}}),
        ("pydantic_ai", ("erase", {"depth": "9"}), {"depth": 9, "force": True}),
    ],
    indirect=["agent"],
)
def test_rules_see_inner_defaults_and_those_of_a_tool_that_has_only_a_schema(app, agent, call, shown):
    agent.run(call)
    assert app.calls()[0]["arguments"] == shown


def test_the_model_reads_why_a_person_or_a_rule_said_no(app, agent):
    app.rule("ask")
    app.rule("deny", "args.notify == false", reason="Customers must be told.")
    # The framework would read "no" as false, so the rule must too.
    answer = agent.start(REFUND, ("refund", REFUND[1] | {"notify": "no"}))
    app.decide("deny", reason="It was refunded last week.")
    denial, refusal = answer.result(60)["read"]
    assert "It was refunded last week." in denial
    assert "Customers must be told." in refusal
    assert agent.ran == []


def test_a_tool_that_is_off_is_not_offered_until_it_is_on_again(app, agent):
    app.rule("ask")
    app.switch("refund", False)
    with suppress(AgentError):  # openai-agents ends a run whose model calls what it was not offered
        agent.run(REFUND)
    assert agent.ran == []
    answer = agent.start(("log_in", {"password": "x"}), conversation=f"{app.name}-2")
    card = app.card()
    app.switch("refund", True)
    app.decide("approve", card)
    before, after = answer.result(60)["offered"]
    assert "log_in" in before
    assert set(after) - set(before) == {"refund"}


def test_a_call_with_an_old_calls_id_and_arguments_is_a_new_call(app, agent):
    agent.run(REFUND, [REFUND, REFUND])
    agent.run(REFUND)
    agent.run(REFUND, conversation=f"{app.name}-2")
    assert len(agent.ran) == len({call["result"] for call in app.calls("succeeded")}) == 5


def test_the_model_reads_the_result_as_the_hub_left_it(agent):
    (read,) = agent.run(("log_in", {"password": "hunter2-hunter2"}))["read"]
    assert read.startswith("Tried ")
    assert "hunter2" not in read


def test_a_tools_exception_counts_for_its_breaker_and_the_models_slip_does_not(app, agent):
    agent.run(("refund", {"order": "A1", "amount": "plenty"}))
    with suppress(AgentError):  # only openai-agents goes on after one
        agent.run(("refund", {"order": "broken", "amount": 1}))
    assert app.calls()[-1]["error"]["message"].endswith("RuntimeError: The till is jammed.")
    breakers = {each["tool"]: each for each in app.api("GET", "/breakers")["items"]}
    assert breakers[f"{app.name}__refund"]["recent_failures"] == 1


def test_the_frameworks_own_pause_still_resumes(app, agent):
    assert agent.run(("confirm", {}))["read"] == ["The user said yes."]
    assert set(app.statuses()) == {"succeeded"}


def test_with_the_hub_down_the_model_is_told_and_with_a_wrong_key_the_run_stops(app, agent):
    (read,) = agent.run(REFUND, url=f"http://127.0.0.1:{free_port()}", retry_seconds=0)["read"]
    assert "The tool did not run." in read
    with pytest.raises(AgentError, match=r"ToolhubError.*TOOLHUB_KEY"):
        agent.run(REFUND, key="wrong")
    assert agent.ran == []


@only("pydantic_ai")
def test_only_the_first_turn_waits_for_a_hub_that_is_down(proxy, agent):
    requests = []
    proxy.intercept = lambda exchange: requests.append(exchange) or (502, b"")
    # A name that the model made up asks the hub nothing, so all of the requests are declarations.
    agent.run(("made_up", {}), url=proxy.url, retry_seconds=0.04)
    assert len(requests) <= 3


def test_a_hub_that_dies_while_a_tool_runs_does_not_cost_the_model_its_result(proxy, agent):
    proxy.intercept = lambda exchange: None if agent.ran else exchange.forward()
    assert "Refunded 500" in agent.run(REFUND, url=proxy.url, retry_seconds=0)["read"][0]


@only("langchain", "langchain:tool_node")
def test_a_command_updates_the_graph_and_a_made_up_name_makes_no_tool(app, agent):
    app.rule("ask")
    answer = agent.start(("promote", {"level": 9}), ("made_up", {}))
    assert app.decide("approve", arguments={"level": 2}, reason="Slowly.")["original_arguments"] == {
        "level": 9
    }
    assert answer.result(60)["more"] == 2
    assert answer.result()["read"][0] == "Up.\n\nThe approver wrote: Slowly."
    assert app.statuses() == ["succeeded"]


@only("langchain:retry")
def test_a_retry_after_an_exception_is_a_new_call(app, agent):
    agent.run(("refund", {"order": "broken", "amount": 1}))
    assert (len(agent.ran), app.statuses()) == (2, ["failed", "failed"])


@only("pydantic_ai")
def test_a_model_as_the_one_argument_is_edited_by_field_and_a_retry_reaches_the_model(app, agent):
    app.rule("ask", "args.day > '2030'")
    answer = agent.start(*(("book", {"day": day, "pin": "1234"}) for day in ("2020-01-01", "2031-01-01")))
    app.decide("approve", arguments=app.card()["arguments"] | {"day": "2032-02-03"})
    assert answer.result(60)["read"] == ["That day has passed.", "datetime.date(2032, 2, 3) with 4321"]
    assert app.statuses() == ["failed", "succeeded"]


@only("pydantic_ai")
def test_an_edited_list_keeps_its_secrets_or_does_not_run(app, agent):
    app.rule("ask")
    doors = [{"Name": "a", "pin": "1"}, {"Name": "b", "pin": "2"}]
    answer = agent.start(*[("unlock", {"doors": doors, "floors": {"1": "x", "2": "y"}})] * 2)
    first, second = app.card()["arguments"]["doors"]
    app.decide("approve", arguments={"doors": [first | {"name": "c"}, second], "floors": {"2": "y"}})
    app.decide("approve", arguments={"doors": [second | {"name": "c"}], "floors": {}})
    kept, refused = answer.result(60)["read"]
    assert kept == "[('c', '1'), ('b', '2')] {2: 'y'}"
    assert "no telling which" in refused


@pytest.mark.parametrize(
    ("agent", "first"),
    [
        ("openai_agents:clone", []),
        ("openai_agents:handoff", [("transfer_to_clerk", {})]),
        ("openai_agents:as_tool", [("ask_clerk", {"input": "Refund A1."})]),
    ],
    indirect=["agent"],
)
def test_a_clone_and_the_agents_that_an_agent_leads_to_are_governed(app, agent, first):
    app.rule("deny", "has(args.amount)")
    agent.run(*first, REFUND)
    assert agent.ran == []
    assert [call["run_id"] for call in app.calls("refused")] == [app.name]


def test_the_tools_of_an_old_mcp_server_are_governed_with_their_annotations(app, process_of):
    answer = Agent(process_of("openai_agents"), app, "mcp").start(("erase", {"path": "/"}))
    app.decide("approve", arguments={"path": "/tmp/x"}, reason="Less.")
    (read,) = answer.result(60)["read"]
    assert ("Erased /tmp/x." in read, "The approver wrote: Less." in read) == (True, True)


@only("openai_agents")
def test_a_tools_timeout_and_output_schema_do_not_get_in_the_way_of_a_decision(app, agent):
    app.rule("deny", tool=f"{app.name}__balance", reason="Private.")
    app.rule("ask", "!args.hang")
    answer = agent.start([("hurry", {"hang": False}), ("hurry", {"hang": True}), ("balance", {})])
    wait_until(lambda: app.calls("succeeded"))  # the one that hangs has used up the same timeout
    app.decide("approve")
    in_time, late, refusal = answer.result(60)["read"]
    assert (in_time, "timed out" in late, "Private." in refusal) == ("In time.", True, True)


@pytest.mark.parametrize("framework", PACKAGES)
def test_the_manuals_examples_work_as_written(app, process_of, framework):
    agent = Agent(process_of(framework), app, None)
    for example in manuals_examples(f"toolhub_client.{framework}"):
        agent.run(REFUND, example=example)
    assert [(call["run_id"], call["status"]) for call in app.calls()] == [("conversation-7", "succeeded")]
