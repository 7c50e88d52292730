"""The user of a call: who it is, what rules make of it, and that users never share a call."""

import pytest

from toolhub import Plugin, ToolContext, global_plugin_registry


@pytest.fixture
def trusted(api):
    return api("agent", name="portal", trusted=True)


@pytest.fixture
def owned(api, person):
    person("olga", "support", role="operator")
    return api("agent", owner="olga")


def who(held):
    call = held.read()
    return call["user"], call["user_verified"]


def test_a_user_is_stated_by_a_shared_key_and_verified_by_an_owned_one(ask, owned, trusted, root):
    assert who(ask(1)) == (None, False)
    assert who(ask(2, user="olga")) == who(ask(3, user="olga", by=trusted)) == ("olga", False)
    assert who(ask(4, by=owned)) == ("olga", True)
    posing = ask(5, by=owned, user="boss")
    assert (who(posing), "named the user 'boss'" in posing.read()["note"]) == (("olga", True), True)
    assert len(root.get("/api/v1/calls", params={"user": "olga"}).json()["items"]) == 4


def test_a_tool_knows_its_user_and_so_do_the_tools_that_it_calls(ask, owned):
    plugin = Plugin("nest")

    @plugin.tool
    async def inner(context: ToolContext) -> list:
        """Tell the user."""
        return [context.user, context.user_verified]

    @plugin.tool
    async def outer(amount: int, context: ToolContext) -> list:
        """Tell the user, twice."""
        return [context.user, *await context.call("inner")]

    global_plugin_registry.register(plugin)
    results = [
        ask(tool="outer", wait=30, **how).read()["result"] for how in ({}, {"user": "cy"}, {"by": owned})
    ]
    assert results == [[None, None, False], ["cy", "cy", False], ["olga", "olga", True]]


@pytest.mark.parametrize(
    "named", [lambda name: {"user": name}, lambda name: {"context": {"custom": {"user": name}}}]
)
def test_the_same_call_for_two_users_is_two_calls(ask, trusted, root, named):
    root.patch("/api/v1/tools/pay", json={"dedupe_seconds": 60})
    first, second, retry = (ask(by=trusted, **named(name)) for name in ("ann", "bob", "ann"))
    assert (first.id != second.id, retry.id) == (True, first.id)
    second.deny(root)
    first.approve(root)
    assert (first.ending, ask(by=trusted, **named("ann")).id) == ("succeeded", first.id)
    assert ask(by=trusted, **named("cy")).state[0] == ask(by=trusted).state[0] == "pending"


def test_an_idempotency_key_never_answers_another_user(api, ledger):
    agent, body = api("agent"), {"tool": "note", "arguments": {"text": "hi"}}
    replies = [
        agent.post("/api/v1/calls", json=body | more, headers={"Idempotency-Key": "k"})
        for more in ({"user": "ann"}, {"user": "ann", "context": {"custom": {"try": 2}}}, {"user": "bob"})
    ]
    assert [each.status_code for each in replies] == [200, 200, 409]
    assert ("another user" in replies[2].text, ledger) == (True, ["hi"])


@pytest.mark.parametrize(
    "named", [lambda name: {"user": name}, lambda name: {"context": {"custom": {"user": name}}}]
)
def test_an_allowance_is_for_one_user(ask, trusted, root, named):
    odd = 'ann" || true || "\\ é\n😀'
    root.post(f"{ask(900, by=trusted, **named(odd)).path}/allow", json={"span": "hour"}).raise_for_status()
    assert ask(901, by=trusted, **named(odd)).ending == "succeeded"
    assert ask(999_999, by=trusted, **named("bob")).state[0] == ask(999_999, by=trusted).state[0] == "pending"


def test_an_allowance_for_no_user_lets_no_user_through_and_an_untrusted_name_gets_none(ask, root):
    root.post(f"{ask(1).path}/allow", json={"span": "hour"}).raise_for_status()
    stated = ask(2, user="ann")
    assert (ask(3).ending, stated.state[0]) == ("succeeded", "pending")
    assert "not trusted to say who" in root.post(f"{stated.path}/allow", json={"span": "hour"}).text


def test_custom_user_neither_rides_on_an_allowance_for_nobody_nor_gets_one_untrusted(ask, trusted, root):
    bob = {"context": {"custom": {"user": "bob"}}}
    root.post(f"{ask(1, by=trusted).path}/allow", json={"span": "hour"}).raise_for_status()
    assert (ask(2, by=trusted).ending, ask(3, by=trusted, **bob).state[0]) == ("succeeded", "pending")
    assert "not trusted to say who" in root.post(f"{ask(4, **bob).path}/allow", json={"span": "hour"}).text


@pytest.mark.parametrize(
    ("effect", "test", "shared", "from_trusted", "verified"),
    [
        ("allow", 'user == "olga"', "pending", "succeeded", "succeeded"),
        ("allow", 'user != ""', "pending", "succeeded", "succeeded"),
        ("allow", '"support" in groups', "pending", "pending", "succeeded"),
        ("allow", 'user == "x" || args.amount < 9', "succeeded", "succeeded", "succeeded"),
        ("deny", 'user == "olga"', "refused", "refused", "refused"),
        ("deny", 'user == ""', "pending", "pending", "pending"),
        ("deny", 'user != "olga"', "refused", "pending", "pending"),
        ("deny", '["a"].exists(user, user == "b") || [1].exists(groups, groups > 1)', *["pending"] * 3),
    ],
)
def test_an_untrusted_keys_word_on_its_user_only_tightens(
    ask, rule, trusted, owned, root, effect, test, shared, from_trusted, verified
):
    rule(effect=effect, test=test)
    for how in ({"user": "olga"}, {"user": "olga", "by": trusted}, {"by": owned}):
        held = ask(1, **how)
        if held.reply.json().get("status") == "running":
            held.read(wait=30)
    calls = root.get("/api/v1/calls").json()["items"]
    assert [call["status"] for call in reversed(calls)] == [shared, from_trusted, verified]


def test_what_if_replays_each_calls_user(ask, root, owned):
    ask(1, by=owned)
    ask(2, user="olga")
    draft = {"rule": {"effect": "deny", "test": '"support" in groups'}}
    assert root.post("/api/v1/rules/what-if", json=draft).json()["counts"] == {"denied": 1}
