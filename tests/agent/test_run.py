import asyncio

import pytest

from tests.support.waiting import eventually
from toolhub import Condition, InvalidInputError, SelectionContext, StepLimitError, Tool, ToolResult, tool
from toolhub.store.models import Call

pytestmark = pytest.mark.anyio
on_one_connector = pytest.mark.parametrize("model", ["openai"], indirect=True)


def weather(city: str) -> dict:
    """The weather in a city."""
    return {"city": city, "sky": "clear"}


def email(text: str) -> str:
    return f"sent {text}"


async def pending():
    return await eventually(lambda: Call.objects.filter(status="pending").first())


async def test_the_model_calls_tools_until_it_answers(create, model, rows):
    model.says([("weather", {"city": "Paris"})], [("email", {"text": "clear"})], "Done.")

    assert await create(weather, email, name="concierge").run("Check the weather and email me") == "Done."

    assert [seen.results for seen in model.seen] == [
        [],
        ['{"city": "Paris", "sky": "clear"}'],
        ["sent clear"],
    ]
    assert [list(seen.tools) for seen in model.seen] == [["weather", "email"]] * 3
    first, second = rows()
    assert (first.caller, first.door, first.status) == ("concierge", "agent", "succeeded")
    assert first.run_id == second.run_id is not None


async def test_the_calls_of_one_step_run_together_and_are_answered_in_order(create, model):
    meeting = asyncio.Barrier(3)

    async def meet(who: str) -> str:
        await meeting.wait()
        return who

    model.says([("meet", {"who": who}) for who in "abc"], "Met.")
    await create(tool(meet, timeout=20)).run("Meet")
    assert model.seen[1].results == ["a", "b", "c"]


async def test_refusals_and_failures_go_back_to_the_model_as_text(create, model):
    def broken():
        raise RuntimeError("no disk")

    def lookup():
        return {"error": "not found"}

    agent = create(weather, broken, lookup, tool(email, enabled=False))
    model.says(
        [("wether", {}), ("weather", {"city": 3}), ("email", {"text": "x"}), ("broken", {}), ("lookup", {})],
        "Sorry.",
    )

    assert await agent.run("Try") == "Sorry."

    unknown, invalid, off, failed, own = model.seen[1].results
    assert unknown == "Error (unknown_tool): There is no tool named 'wether'. Did you mean 'weather'?"
    assert invalid.startswith("Error (invalid_arguments): Argument 'city'")
    assert off.startswith("Error (disabled)")
    assert failed == "Error (tool_failed): RuntimeError: no disk"
    assert own == '{"error": "not found"}'
    if model.connector == "anthropic":
        assert all(block["is_error"] for block in model.seen[1].body["messages"][-1]["content"])


async def test_a_tool_switched_off_between_two_steps_is_lost_and_says_why(hub, create, model):
    def switch_off(seen):
        hub.tools.disable("mail.send")
        return [(list(seen.tools)[1], {"text": "first"})]

    model.says(switch_off, lambda seen: [(list(model.seen[0].tools)[1], {"text": "again"})], "Gone.")
    await create(weather, tool(email, name="mail.send")).run("Mail")

    assert [len(seen.tools) for seen in model.seen] == [2, 1, 1]
    assert [seen.results[0][:16] for seen in model.seen[1:]] == ["Error (disabled)"] * 2


async def test_with_no_tool_to_offer_the_request_names_none(create, model):
    model.says("Hello.")
    assert await create(model_options={"tool_choice": "auto"}).run("Hi") == "Hello."
    assert not model.seen[0].body.keys() & {"tools", "tool_choice"}


@on_one_connector
async def test_a_run_uses_its_own_context_or_else_the_agents(create, model):
    agent = create(context=SelectionContext(mode="planning"))
    agent.add_tool(weather, conditions=[Condition("context", 'input.contains("rain")')])
    agent.add_tool(email, conditions=[Condition("mode", 'mode == "executing"')])
    model.says([("email", {"text": "x"})], "No.", [("email", {"text": "x"})], "Yes.")

    await agent.run("Will it rain?")
    await agent.run("Mail me", context=SelectionContext(mode="executing"))

    assert [list(seen.tools) for seen in model.seen] == [["weather"], ["weather"], ["email"], ["email"]]
    assert model.seen[1].results[0].startswith("Error (condition_failed)")
    assert model.seen[3].results == ["sent x"]


@on_one_connector
async def test_equal_calls_all_run_but_a_repeated_run_replays(create, model):
    sent = []
    agent = create(Tool("send", execute=lambda arguments: sent.append(1) or len(sent)))
    model.says(*[[("send", {}), ("send", {})], [("send", {})], "Sent."] * 2)

    await agent.run("Send", run_id="job-7")
    await agent.run("Send", run_id="job-7")

    assert len(sent) == 3
    assert [seen.results for seen in model.seen[:3]] == [seen.results for seen in model.seen[3:]]


@on_one_connector
async def test_the_model_hears_that_a_replayed_result_is_only_its_start(hub, create, model, monkeypatch):
    monkeypatch.setattr(hub.database.disk, "take", lambda size, has_run=False: not has_run)
    agent = create(Tool("read", execute=lambda arguments: "x" * 5000))
    model.says(*[[("read", {})], "Read."] * 2)

    await agent.run("Read", run_id="job-7")
    await agent.run("Read", run_id="job-7")

    assert model.seen[1].results == ["x" * 5000]
    assert model.seen[3].results == ["x" * 4000 + "\n\nThe result was cut, and this is only its start."]


async def test_the_run_waits_and_the_model_hears_of_an_edit_and_its_reason(hub, create, model, operator):
    model.says([("email", {"text": "all"})], "Sent.")
    run = asyncio.create_task(create(tool(email, requires_approval=True)).run("Mail"))
    call = await pending()
    assert len(model.seen) == 1

    hub.approvals.approve(operator, call.id, arguments={"text": "some"}, reason="Not everyone")

    assert await run == "Sent."
    assert model.seen[1].results == [
        'sent some\n\nAn approver changed the arguments to {"text": "some"}.\n\n'
        "The approver wrote: Not everyone"
    ]


@on_one_connector
async def test_the_reason_for_a_denial_reaches_the_model(hub, create, model, operator):
    model.says([("email", {"text": "all"})], "I may not.")
    run = asyncio.create_task(create(tool(email, requires_approval=True)).run("Mail"))
    hub.approvals.deny(operator, (await pending()).id, reason="Not on a Friday")

    await run
    [result] = model.seen[1].results
    assert result.startswith("Error (denied)")
    assert "Not on a Friday" in result


@on_one_connector
async def test_a_run_stops_at_its_step_limit_without_a_call_that_nobody_would_read(create, model, rows):
    model.says(*[[("weather", {"city": "Oslo"})]] * 9)
    with pytest.raises(StepLimitError, match="limit of 3 steps"):
        await create(weather, max_steps=3).run("Loop")
    assert (len(model.seen), len(rows())) == (3, 2)


@on_one_connector
async def test_content_blocks_and_odd_values_become_text(create, model):
    image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    values = [
        ToolResult([{"type": "text", "text": "A chart"}, image]),
        ToolResult(structured={"n": 1}),
        None,
        {3},
    ]
    model.says([("give", {"which": which}) for which in range(4)], "Seen.")

    await create(Tool("give", execute=lambda arguments: values[arguments["which"]])).run("Look")

    assert model.seen[1].results == ["A chart\n[image: image/png]", '{"n": 1}', "null", "[3]"]


async def test_names_that_the_api_refuses_are_mapped_there_and_back(create, model):
    schema = {"anyOf": [{"properties": {"$filter": {"type": "string"}}, "required": ["$filter"]}]}
    agent = create(Tool("crm." + "x" * 80, parameters=schema, execute=lambda arguments: arguments))
    model.says(
        lambda seen: [(name, dict.fromkeys(each["required"], "a")) for name, each in seen.tools.items()],
        "Ok.",
    )

    await agent.run("Find")

    assert model.seen[1].results == ['{"$filter": "a"}']


@on_one_connector
@pytest.mark.parametrize(
    "options", [{"prompt": " "}, {"max_steps": 0}, {"context": {"mode": "x"}}, {"run_id": "r" * 300}]
)
async def test_a_run_with_bad_options_asks_no_model(create, model, options):
    with pytest.raises(InvalidInputError):
        await create().run(**{"prompt": "Hi"} | options)
    assert model.seen == []


@on_one_connector
async def test_users_of_one_run_id_share_no_call_and_each_replays_their_own(create, model, rows):
    agent, users = create(email), ["cy", "d" * 255, None, "cy"]
    model.says(*[[("email", {"text": "hi"})], "Sent."] * len(users))
    for user in users:
        await agent.run("Say hi", run_id="job-7", user=user)

    assert [(call.user, call.status) for call in rows()] == [(user, "succeeded") for user in users[:3]]
    assert rows()[0].context == {"input": "Say hi"}
    with pytest.raises(InvalidInputError, match="'user'"):
        await agent.run("Say hi", user=["cy"])
