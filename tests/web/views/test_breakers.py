import re
import time

from toolhub import Tool
from toolhub.store.models import Breaker, Event


def test_a_breaker_shows_its_failures_against_the_threshold_and_its_last_error(send, read):
    send("flaky", {"fail": True})
    assert "flaky healthy closed 1 of 3 in 5 min RuntimeError: <b>the line is down</b>" in read("/breakers/")


def test_an_open_breaker_comes_first_and_an_operator_can_reset_it(send, read, visitor):
    for _ in range(3):
        send("flaky", {"fail": True})
    assert "Last error Reset flaky tripped open 3 of 3 in 5 min Trial call in" in read("/breakers/")
    assert "echo" not in read("/breakers/?state=open")
    assert "/reset/" not in visitor("approver").get("/breakers/").text
    visitor("operator").post("/breakers/flaky/reset/")
    assert "flaky healthy closed 0 of 3" in read("/breakers/")
    assert Event.objects.get(kind="breaker:reset").actor == "operator"


def test_failures_older_than_the_window_are_not_counted(send, read):
    send("flaky", {"fail": True})
    Breaker.objects.update(failures=[time.time() - 301])
    assert "flaky healthy closed 0 of 3" in read("/breakers/")


def test_breakers_are_paged_and_searched(hub, walk):
    names = [f"tool{n:02}" for n in range(60)]
    hub.provide("plugin:many", [Tool(name, "A tool.", {}, lambda arguments: None) for name in names])
    assert walk("/breakers/", r'id="breaker-(\w+)"') == [names[:50], names[50:]]
    assert walk("/breakers/?q=OL5", r'id="breaker-(\w+)"') == [names[50:]]


def test_a_tripped_breaker_reads_the_same_everywhere_once_its_window_has_passed(send, read, advance):
    for _ in range(3):
        send("flaky", {"fail": True})
    advance(301)
    assert "flaky tripped open 3 of 3" in read("/breakers/")
    assert "3 of 3 failures" in read("/tools/flaky/")


def test_a_breaker_reads_in_plain_words_on_pages_and_keeps_its_state_for_programs(
    send, read, advance, api, cli
):
    def reads(plain, state):
        for path in ("/breakers/?q=flaky", "/tools/?q=flaky", "/tools/flaky/"):
            is_badge = state != "closed" or path != "/tools/?q=flaky"
            assert (f"{plain} {state}" if is_badge else f"{plain} ({state})") in read(path), path
        assert re.search(rf"breaker \w+ {plain} ", read("/why/?tool=flaky"))
        assert re.search(rf"flaky +{state}  ", cli("breaker", "list").stdout)
        assert api().get("/api/v1/tools/flaky").json()["breaker_state"] == state
        assert f'"state": "{state}"' in cli("breaker", "list", "--json").stdout

    reads("healthy", "closed")
    for _ in range(3):
        send("flaky", {"fail": True})
    reads("tripped", "open")
    advance(601)
    reads("recovering", "half-open")
