"""`@hub.governed` and `hub.call`, against a real hub."""

import asyncio
import inspect
import signal
import sys
import threading
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal

import pytest

from tests.client.apps import started
from tests.support.waiting import eventually
from toolhub_client import AsyncClient, Client, ToolhubError


def refusal(function, /, *args, **kwargs):
    with pytest.raises(ToolhubError) as caught:
        function(*args, **kwargs)
    return caught.value


def test_a_function_is_declared_at_its_first_call_and_recorded_with_its_defaults(app, client):
    result = {"at": datetime(2030, 1, 2, tzinfo=UTC), "fee": Decimal("1.10"), "ids": (1, 2)}

    def close(account: str, how: Literal["soft", "hard"] = "soft", tags: list[int] | None = None) -> dict:
        """Close an account."""
        return result

    governed = client.governed(close)
    assert inspect.signature(governed) == inspect.signature(close)
    assert app.server.admin.get(f"/api/v1/tools/{app.name}__close").status_code == 404

    assert governed("A1") is result
    (call,) = app.calls("succeeded")
    assert call["arguments"] == {"account": "A1", "how": "soft", "tags": None}
    assert call["result"] == {"at": "2030-01-02T00:00:00+00:00", "fee": 1.1, "ids": [1, 2]}
    assert app.tool("close")["description"] == "Close an account."
    assert app.tool("close")["parameters"] == {
        "type": "object",
        "properties": {
            "account": {"type": "string"},
            "how": {"enum": ["soft", "hard"]},
            "tags": {"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "null"}]},
        },
        "required": ["account"],
    }


def test_a_refused_or_denied_function_does_not_run(app, client):
    ran = []
    pay = client.governed(lambda amount, **more: ran.append(amount), name="pay")
    app.rule("deny", "args.amount > 100 || has(args.force)", reason="Too much.")
    app.rule("ask", "args.amount > 50")

    pay(Decimal("9.99"))
    assert refusal(pay, Decimal("100.01")).code == refusal(pay, 1, force=True).code == "forbidden"
    waiting = started(refusal, pay, 60)
    card = app.decide("deny", reason="Not today.")
    denial = waiting.result(30)
    assert (denial.code, denial.call_id) == ("denied", card["id"])
    assert "Not today." in str(denial)
    app.switch("pay", False)
    assert refusal(pay, 1).code == "disabled"
    assert ran == [Decimal("9.99")]


def test_a_method_waits_for_the_approval_that_it_requires(app, client):
    class Accounts:
        @client.governed(name="accounts.close", requires_approval=True)
        def close(self, account):
            return self, account

        @classmethod
        @client.governed
        def count(cls):
            return cls

    accounts = Accounts()
    waiting = started(accounts.close, "A1")
    assert app.decide("approve")["arguments"] == {"account": "A1"}
    assert waiting.result(30) == (accounts, "A1")
    assert Accounts.count() is Accounts
    assert app.calls()[-1]["arguments"] == {}


@pytest.mark.parametrize("error", [KeyError("A1"), StopIteration("A1")])
def test_an_exception_is_raised_as_it_is_and_opens_the_breaker(app, client, error):
    @client.governed
    def find():
        raise error

    for _ in range(3):
        with pytest.raises(type(error)) as caught:
            find()
        assert caught.value is error
    assert "A1" in app.calls("failed")[0]["error"]["message"]
    opened = refusal(find)
    assert opened.code == "breaker_open"
    assert opened.retry_after > 0


def test_the_function_gets_a_secret_and_the_caller_gets_the_result_without_it(app, client):
    @client.governed
    def log_in(password):
        return {"error": f"{password} is wrong", "length": len(password)}

    answer = log_in("hunter2-hunter2")
    assert answer["length"] == 15
    assert "hunter2" not in answer["error"]


@pytest.mark.parametrize(
    "result",
    [
        "x" * 9_000_000,
        float("nan"),
        "nul \0 and \udcff",
        10**5000,
        object(),
        {1: {b"\xff"}},
        {"error": "No."},
    ],
    ids=["large", "nan", "odd text", "huge number", "object", "odd keys", "own error"],
)
def test_an_odd_result_comes_back_as_it_is_and_its_call_ends(app, client, result):
    assert client.governed(lambda: result, name="odd")() is result
    assert app.statuses() in (["succeeded"], ["failed"])


def test_what_contains_itself_can_be_an_argument_and_a_result(client):
    loop = []
    loop += [loop, loop]
    assert client.governed(lambda value: value, name="same")(loop) is loop


def test_arguments_that_the_hub_cannot_take_are_refused_by_name(client):
    ran, deep = [], []
    for _ in range(2000):
        deep = [deep]
    note = client.governed(lambda value: ran.append(value), name="note")
    assert refusal(note, deep).code == refusal(note, "x" * 5_000_000).code == "too_large"
    with pytest.raises(TypeError, match="missing a required argument: 'value'"):
        note()
    assert ran == []


def test_threads_and_tasks_keep_their_own_runs(app, client):
    mark = client.governed(lambda order: None, name="mark")
    both_inside = threading.Barrier(2)

    def in_thread(name):
        with client.run(name, user=f"user-{name}"):
            both_inside.wait(30)
            mark(name)
            client.call("refund", {"order": name, "amount": 1})

    @client.governed
    async def amark(order):
        pass

    async def in_task(name, barrier):
        with client.run(name, user=f"user-{name}"):
            await barrier.wait()
            await amark(name)

    async def in_tasks():
        barrier = asyncio.Barrier(2)
        await asyncio.gather(in_task("c", barrier), in_task("d", barrier))

    for thread in [started(in_thread, name) for name in "ab"]:
        thread.result(30)
    asyncio.run(in_tasks())
    mark("outside")
    assert {(call["arguments"]["order"], call["run_id"], call["user"]) for call in app.calls()} == {
        *((name, name, f"user-{name}") for name in "abcd"),
        ("outside", None, None),
    }


def test_what_a_user_asked_for_goes_with_their_calls_and_not_with_those_of_another(app, client):
    mark = client.governed(lambda: None, name="mark")
    said, admin = f"{app.name} wants it all", app.server.admin
    rule = admin.post("/api/v1/rules", json={"effect": "deny", "test": f'input == "{said}"'}).json()
    for call in (mark, lambda: client.call("refund", {"order": app.name, "amount": 1})):
        with client.run("chat", user="cy", input=said):
            with client.run("step"), pytest.raises(ToolhubError):
                call()
            with client.run("step", user="di"):
                call()
    admin.delete(f"/api/v1/rules/{rule['id']}")


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_an_async_function_waits_without_blocking_in_one_loop_after_another(app, kind):
    @kind(app.server.url, app.key).governed(requires_approval=True)
    async def double(number):
        return 2 * number

    async def approve_while_it_waits():
        waiting = asyncio.create_task(double(1))
        await eventually(lambda: app.calls("pending"))
        app.decide("approve", arguments={"number": 21})
        return await waiting

    assert inspect.iscoroutinefunction(double)
    assert [asyncio.run(approve_while_it_waits()) for _ in range(2)] == [42, 42]


async def test_a_cancelled_task_withdraws_its_card_or_ends_its_call(app):
    inside = asyncio.Event()
    async with AsyncClient(app.server.url, app.key) as client:

        @client.governed
        async def hang(held):
            inside.set()
            await asyncio.Event().wait()

        app.rule("ask", "has(args.order) || args.held")
        tasks = [hang(True), client.call("refund", {"order": "A1", "amount": 1}), hang(False)]
        tasks = [asyncio.create_task(each) for each in tasks]
        await eventually(lambda: len(app.calls("pending")) == 2 and inside.is_set())
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    assert all(task.cancelled() for task in tasks)
    assert sorted(app.statuses()) == ["cancelled", "cancelled", "failed"]


def test_ctrl_c_withdraws_the_card(app):
    source = f"""
        import signal, toolhub_client

        signal.signal(signal.SIGINT, signal.default_int_handler)
        hub = toolhub_client.Client({app.server.url!r}, {app.key!r})
        hub.governed(lambda: print("ran"), name="wipe", requires_approval=True)()
    """
    with app.server.started([sys.executable, app.server.write(f"{app.name}.py", source)]) as script:
        app.card()
        script.send_signal(signal.SIGINT)
        output, errors = script.communicate(timeout=30)
    assert (output, errors.split()[-1]) == ("", "KeyboardInterrupt")
    assert app.statuses() == ["cancelled"]


def test_forked_workers_do_not_share_their_parents_connection(app):
    source = f"""
        import multiprocessing, toolhub_client

        hub = toolhub_client.Client({app.server.url!r}, {app.key!r}, retry_seconds=0)

        @hub.governed
        def same(number):
            return number

        same(-1)
        with multiprocessing.get_context("fork").Pool(4) as pool:
            print(pool.map(same, range(24), 1) == list(range(24)), same(24))
    """
    assert app.server.script(source).stdout == "True 24\n"
    assert [call["result"] for call in app.calls()] == [call["arguments"]["number"] for call in app.calls()]


def test_threads_that_leave_their_loops_open_leave_no_sockets(app):
    source = f"""
        import asyncio, gc, os, threading, toolhub_client

        hub = toolhub_client.AsyncClient({app.server.url!r}, {app.key!r})

        def descriptors_after_a_thread():
            call = hub.call("refund", dict(order="A1", amount=1))
            thread = threading.Thread(target=lambda: asyncio.new_event_loop().run_until_complete(call))
            thread.start()
            thread.join()
            while gc.collect():
                pass
            return len(os.listdir("/dev/fd"))

        print(len(set(descriptors_after_a_thread() for _ in range(3))))
    """
    assert app.server.script(source).stdout == "1\n"


def test_a_hubs_tool_gives_its_result_or_raises(app, client):
    assert client.call("refund", {"order": app.name, "amount": 0}) == {"error": "Nothing."}
    repeats = [client.call("refund", {"order": app.name, "amount": 5}, idempotency_key="k") for _ in range(2)]
    assert repeats == [{"refunded": 5, "attempt": 2}] * 2
    assert client.call("refund", {"order": app.name, "amount": 5})["attempt"] == 3
    assert refusal(client.call, "refnd").code == "unknown_tool"
    assert refusal(client.call, "refund", {"order": "A1"}).code == "invalid_arguments"
    assert refusal(client.call, "jam", idempotency_key="é\n").code == "invalid_input"


def test_a_hubs_tool_waits_for_approval_and_a_failure_is_not_run_again(app, client):
    app.rule("ask")
    waiting = started(client.call, "refund", {"order": app.name, "amount": 500})
    app.decide("approve", arguments={"order": app.name, "amount": 20})
    assert waiting.result(30) == {"refunded": 20, "attempt": 1}
    waiting = started(refusal, client.call, "jam")
    app.decide("approve")
    assert waiting.result(30).code == "tool_failed"
    assert app.statuses() == ["succeeded", "failed"]
