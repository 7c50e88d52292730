"""A client that is set up wrongly, and a hub that answers late or never."""

import asyncio
import functools
import pickle
import threading

import pytest

from tests.client.apps import started
from tests.support.servers import free_port
from tests.support.waiting import eventually, wait_until
from toolhub_client import AsyncClient, Client, ToolhubError


@pytest.fixture
def ran():
    return []


@pytest.fixture
def connect(app, ran):
    """Gives a governed function that notes each run."""
    clients = []

    def connect(url, key=app.key, **options):
        clients.append(Client(url, key, **options))
        return clients[-1].governed(lambda value="done": ran.append(value) or value, name="mark")

    yield connect
    for client in clients:
        client.close()


def failure(function, *args):
    with pytest.raises(ToolhubError) as caught:
        function(*args)
    return caught.value


@pytest.mark.parametrize(
    ("url", "key", "cause"),
    [
        (None, "th_secret", "Set TOOLHUB_URL"),
        ("http://127.0.0.1", None, "Set TOOLHUB_KEY"),
        ("127.0.0.1:8000", "th_secret", "must look like"),
        ("th_secret", "http://127.0.0.1", "must look like"),
        ("http://me:th_secret@127.0.0.1", "key", "no password"),
        ("http://127.0.0.1", "Bearer th_secret", "holds a space"),
    ],
)
def test_a_bad_setting_is_named_and_never_quoted(monkeypatch, url, key, cause):
    monkeypatch.delenv("TOOLHUB_URL", raising=False)
    monkeypatch.delenv("TOOLHUB_KEY", raising=False)
    error = failure(Client, url, key)
    assert error.code == "setup_failed"
    assert cause in str(error)
    assert "th_secret" not in repr(error)


@pytest.mark.parametrize("ending", ["/", "/api/v1/"])
def test_the_address_and_key_come_from_the_environment(app, monkeypatch, ending):
    monkeypatch.setenv("TOOLHUB_URL", app.server.url + ending)
    monkeypatch.setenv("TOOLHUB_KEY", f"{app.key}\n")
    with Client() as client:
        assert client.call("refund", {"order": "A1", "amount": 1})["refunded"] == 1
        assert app.key not in f"{client!r} {vars(client)} {vars(client.connection)}"


def test_a_wrong_key_a_key_with_no_app_and_a_wrong_path_are_told_apart(app, connect, ran):
    wrong = failure(connect(app.server.url, app.key[:-4] + "0000"))
    assert (wrong.code, "TOOLHUB_KEY" in str(wrong), app.key[:-4] in str(wrong)) == (
        "unauthorized",
        True,
        False,
    )
    assert "--app" in str(failure(connect(app.server.url, app.server.client().key)))
    assert "is not a Toolhub" in str(failure(connect(f"{app.server.url}/tools")))
    assert ran == []
    assert vars(pickle.loads(pickle.dumps(wrong))) == vars(wrong)


@pytest.mark.parametrize("answer", [(200, b"<html>"), (200, b'{"ok": true}'), (200, b"[]"), (404, b"")])
def test_something_that_is_not_a_hub_runs_nothing(proxy, connect, ran, answer):
    proxy.intercept = lambda exchange: answer
    assert "is not a Toolhub" in str(failure(connect(proxy.url)))
    assert ran == []


def test_what_cannot_be_governed_is_refused_when_it_is_decorated(client):
    def pages():
        yield 1

    async def async_pages():
        yield 1

    causes = {
        pages: "is a generator",
        async_pages: "is a generator",
        staticmethod(failure): "directly above",
        functools.partial(failure): "not a partial",
        lambda: None: "no name",
    }
    for function, cause in causes.items():
        with pytest.raises(TypeError, match=cause):
            client.governed(function)


def test_a_hub_that_stays_unreachable_means_no(connect, ran):
    error = failure(connect(f"http://127.0.0.1:{free_port()}", retry_seconds=0.1))
    assert (error.code, ran) == ("unavailable", [])
    assert "unreachable for 0.1 s" in str(error)
    assert "The tool did not run." in str(error)


def test_a_call_and_its_card_outlast_a_proxys_errors(app, proxy, connect, ran):
    # Each request fails once in a way of its own, and then gets through.
    faults = [(502, b""), "through", (503, b"<html>"), "through", (504, b""), "through", None]

    def intercept(exchange):
        fault = faults.pop(0) if faults else "through"
        return exchange.forward() if fault == "through" else fault

    proxy.intercept = intercept
    app.rule("ask")
    waiting = started(connect(proxy.url))
    wait_until(lambda: not faults)
    app.decide("approve")
    assert (waiting.result(30), ran, app.statuses()) == ("done", ["done"], ["succeeded"])


def test_a_process_describes_a_tool_once_so_that_two_versions_do_not_rewrite_each_other(app):
    def call(description):
        def wipe():
            pass

        wipe.__doc__ = description
        with Client(app.server.url, app.key) as client:
            assert failure(client.governed(wipe, requires_approval=True)).code == "forbidden"
        return app.tool("wipe")

    app.rule("deny")
    assert call("Old.")["description"] == "Old."
    with app.server.client_for(app.key) as other_version:
        other_version.put("/api/v1/app/tools", json={"tools": [{"name": "wipe", "description": "New."}]})
    assert call("Old.")["description"] == "New."
    app.api("DELETE", f"/tools/{app.name}__wipe")
    assert call("Old.")["requires_approval"]
    assert call("Changed.")["description"] == "Changed."


def test_a_lost_go_runs_nothing_and_the_record_says_so(app, proxy, connect, ran):
    def lose_the_go(exchange):
        answer = exchange.forward()
        return None if b'"go":true' in answer[1] else answer

    proxy.intercept = lose_the_go
    assert (failure(connect(proxy.url)).code, ran) == ("interrupted", [])
    assert "did not run" in app.calls("failed")[0]["error"]["message"]


async def test_a_wait_that_is_cancelled_as_its_go_is_on_the_way_ends_its_call(app, proxy, ran):
    has_go, has_left = threading.Event(), threading.Event()

    def delay_the_go(exchange):
        answer = exchange.forward()
        if b'"go":true' in answer[1]:
            has_go.set()
            has_left.wait(30)
        return answer

    proxy.intercept = delay_the_go
    async with AsyncClient(proxy.url, app.key) as client:

        @client.governed
        async def mark():
            ran.append(1)

        task = asyncio.create_task(mark())
        await eventually(has_go.is_set)
        task.cancel()
        await asyncio.wait([task])
    has_left.set()
    assert (task.cancelled(), ran) == (True, [])
    assert "did not run" in app.calls("failed")[0]["error"]["message"]


def test_after_a_lost_answer_to_the_outcome_the_caller_still_gets_the_hubs_result(app, proxy):
    def lose_the_answer(exchange):
        answer = exchange.forward()
        return None if exchange.is_outcome and answer[0] == 200 else answer

    proxy.intercept = lose_the_answer
    with Client(proxy.url, app.key) as client:
        answer = client.governed(lambda password: f"Tried {password}.", name="log_in")("hunter2-hunter2")
    assert answer == app.calls("succeeded")[0]["result"]
    assert "hunter2" not in answer


@pytest.mark.parametrize(
    ("fault", "status"), [(None, "running"), ((500, b""), "running"), ((413, b""), "succeeded")]
)
def test_a_failure_to_report_never_loses_the_result(app, proxy, connect, ran, caplog, fault, status):
    proxy.intercept = lambda each: fault if each.is_outcome and len(each.content) > 500 else each.forward()
    assert connect(proxy.url, retry_seconds=0.1)("x" * 500) == "x" * 500
    assert (len(ran), app.statuses()) == (1, [status])
    assert "was not recorded" in caplog.text
