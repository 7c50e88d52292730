import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.waiting import wait_until
from toolhub import InterruptedError, TimedOutError, ToolFailedError
from toolhub.core.upstreams.targets import Target
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.upstreams import connection, link, watchdog
from toolhub.runtime.upstreams import controls as upstreams


@pytest.mark.slow
def test_twenty_reconnections_leave_one_child_and_a_closed_hub_none(desk, fake):
    server = fake("work", has_child=True)
    desk.add(server)
    for _ in range(20):
        desk.reconnect()
    desk.call("up__work")

    assert server.living == server.logged("pids")[40:]
    desk.hub.close()
    wait_until(lambda: not server.living)


def test_a_hub_that_closes_while_it_starts_a_child_leaves_none(desk, fake, monkeypatch):
    server = fake("work", has_child=True)
    closing, hand_to_loop = threading.Event(), desk.hub.loop.call_soon_threadsafe

    class SlowStart(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            if watchdog.__file__ in command:
                closing.wait(30)

    def hand_over_the_close(*arguments, **options):
        hand_to_loop(*arguments, **options)
        if desk.hub.closed:
            closing.set()

    monkeypatch.setattr(subprocess, "Popen", SlowStart)
    monkeypatch.setattr(desk.hub.loop, "call_soon_threadsafe", hand_over_the_close)
    upstreams.add_upstream(desk.hub, desk.admin, "up", server.target)
    upstreams.await_connection(desk.hub, ["up"], 0)
    wait_until(lambda: len(server.living) == 2)

    desk.hub.close()
    wait_until(lambda: not server.living)


def test_a_child_that_dies_is_started_again(desk, fake):
    server = fake("work")
    desk.add(server)
    os.kill(first := server.living[0], signal.SIGKILL)

    wait_until(lambda: server.living not in ([], [first]))
    assert not desk.call("up__work")["isError"]
    assert "exited with status -9" in desk.describe()["last_error"]
    assert desk.events("broken") == []


@pytest.mark.parametrize(
    ("http", "arguments"),
    [(False, {"do": "exit"}), (True, {"reply": {"status": "hang up"}}), (True, {"reply": {"status": 504}})],
)
def test_a_call_that_may_have_run_is_interrupted_and_never_resent(desk, fake, http, arguments):
    server = fake("work", http=http)
    desk.add(server)
    for _ in range(2):
        with pytest.raises(InterruptedError, match="may or may not have taken effect"):
            desk.hub.tools.execute_sync("up__work", arguments, idempotency_key="once")

    desk.call("up__work", n=2)
    assert server.calls == [["work", arguments], ["work", {"n": 2}]]


@pytest.mark.parametrize("status", [404, 400])
def test_calls_made_as_an_http_server_comes_back_each_run_once(desk, fake, status):
    server = fake("work", http=True)
    server.lost_session_status = status
    desk.add(server)
    server.stop()
    server.start()

    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda n: desk.call("up__work", n=n), range(8)))
    assert [result["structuredContent"]["n"] for result in results] == list(range(8))
    assert sorted(arguments["n"] for _, arguments in server.calls) == list(range(8))


@pytest.mark.parametrize("status", [404, 400])
def test_a_tools_own_error_is_not_taken_for_a_lost_session(desk, fake, status):
    server = fake("work", http=True)
    desk.add(server)
    with pytest.raises(ToolFailedError, match="half done"):
        desk.call("up__work", reply={"status": status, "error": {"code": -32000, "message": "half done"}})
    assert len(server.calls) == 1


def test_an_outage_is_one_event_and_a_call_does_not_wait_out_the_backoff(desk, fake, monkeypatch):
    monkeypatch.setattr(link, "FIRST_RETRY_SECONDS", 600)
    server = fake("work", http=True)
    desk.add(server)
    server.stop()
    for _ in range(2):
        with pytest.raises(ToolFailedError, match=r"was not sent\. It cannot be reached"):
            desk.call("up__work")
    wait_until(lambda: desk.describe()["status"] == "broken")

    server.start()
    desk.call("up__work")
    wait_until(lambda: desk.events("connected"))
    assert (len(desk.events("broken")), len(server.calls)) == (1, 1)


def test_an_upstream_that_was_down_when_added_has_its_first_list_accepted(desk, fake):
    server = fake(dies_saying="No licence file.")
    added = desk.add(server)
    assert added["status"] == "broken"
    assert "No licence file.\nThe program exited with status 1." in added["last_error"]

    server.offer("work")
    wait_until(lambda: desk.hub.tools.list_enabled() == ["up__work"])


def test_each_failure_to_connect_names_its_cause(desk, fake, monkeypatch, tmp_path):
    targets = {
        "no-such-program could not be started": Target(transport="stdio", command=["no-such-program"]),
        "does not exist": Target(transport="stdio", command=["true"], cwd=str(tmp_path / "gone")),
        "HTTP 401 Unauthorized. Check its credentials.": Target(url=fake(http=True, token="secret").url),
    }
    for number, (cause, target) in enumerate(targets.items()):
        assert cause in desk.add(target, f"up{number}")["last_error"]
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    assert "did not answer in time" in desk.add(fake(mute=True))["last_error"]


def test_an_upstream_that_announces_a_change_with_every_list_still_takes_calls(desk, fake):
    desk.add(fake("work", restless=True))
    assert [desk.call("up__work", n=n)["structuredContent"] for n in range(2)] == [{"n": 0}, {"n": 1}]


def test_a_server_that_exits_on_an_unknown_method_is_greeted_the_old_way(desk, fake):
    assert desk.add(fake("work", exits_on_unknown=True))["available"] == 1


def test_a_running_call_outlives_a_reconnection_and_a_timeout_spares_the_connection(desk, fake):
    server = fake("work", "slow")
    desk.add(server)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(desk.call, "up__work", do="wait")
        wait_until(lambda: server.calls)
        desk.reconnect()
        change_tools(desk.hub.database, desk.admin, {"up__slow": {"timeout": 0.05}})
        with pytest.raises(TimedOutError):
            desk.call("up__slow", do="wait")
        server.release()
        assert not running.result(30)["isError"]

    desk.call("up__work")
    wait_until(lambda: server.living == server.logged("pids")[1:])
    assert len(server.living) == 1
