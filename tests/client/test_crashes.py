"""`kill -9` of the hub or of the app, with one call stopped at each step of its way."""

from collections import Counter
from threading import Event

import pytest

from tests.client.apps import App, started
from tests.client.environments import agent_process
from tests.client.proxy import proxy_for
from tests.support.waiting import wait_until
from toolhub_client import Client

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

STEPS = ["before_ask", "pending", "approved", "go_on_its_way", "running", "before_outcome", "after_outcome"]


class Stops:
    """A proxy's `intercept`. It holds each call at the step that its `order` names, until the kill."""

    def __init__(self, app):
        self._app = app
        self._held = set()
        self.killed = Event()
        app.rule("ask", "args.order in ['pending', 'approved']")

    def __call__(self, exchange):
        if self.killed.is_set() or not (exchange.is_ask or exchange.is_outcome):
            return exchange.forward()
        if exchange.is_ask:
            step = exchange.body["arguments"]["order"]
            is_held = step in ("before_ask", "go_on_its_way") or (
                step == "approved" and exchange.body["wait"]
            )
        else:
            step = next(each for each in STEPS if f" on {each}" in exchange.body["result"])
            is_held = step in ("before_outcome", "after_outcome")
        if not is_held:
            return exchange.forward()
        if step in ("go_on_its_way", "after_outcome"):
            exchange.forward()
        self._held.add(step)
        self.killed.wait(300)
        return None

    def wait_until_all_are_there(self, is_running):
        wait_until(lambda: len(self._held) == 5 and len(self._app.calls("pending")) == 2 and is_running(), 90)
        self.approve("approved")

    def approve(self, step):
        (card,) = (call for call in self._app.calls("pending") if call["arguments"]["order"] == step)
        self._app.decide("approve", card)


def statuses(app):
    return sorted((call["arguments"]["order"], call["status"]) for call in app.calls())


def test_calls_carry_on_through_a_killed_hub_and_none_runs_twice(server):
    app, ran = App(server), []
    with proxy_for(server) as proxy, Client(proxy.url, app.key, retry_seconds=120) as client:
        stops = proxy.intercept = Stops(app)

        @client.governed
        def refund(order):
            ran.append(order)
            if order == "running":
                stops.killed.wait(300)
            return f"Refunded on {order}"

        calls = {step: started(refund, step) for step in STEPS}
        stops.wait_until_all_are_there(lambda: "running" in ran)
        server.kill()
        stops.killed.set()
        server.start()
        stops.approve("pending")
        assert calls.pop("go_on_its_way").exception(60).code == "interrupted"
        assert {step: call.result(60) for step, call in calls.items()} == {
            step: f"Refunded on {step}" for step in calls
        }
    assert sorted(ran) == sorted(calls)
    assert statuses(app) == sorted([("go_on_its_way", "failed"), *((step, "succeeded") for step in calls)])


@pytest.mark.parametrize("framework", ["langchain", "pydantic_ai"])
def test_an_agent_that_resumes_after_it_was_killed_runs_nothing_twice(app, proxy, framework, tmp_path):
    stops = proxy.intercept = Stops(app)
    with agent_process(framework, tmp_path) as first:
        for step in STEPS:
            call = ("refund", {"order": step, "amount": 1})
            first.start(app, call, url=proxy.url, conversation=step, variant="stored")
        stops.wait_until_all_are_there(lambda: any(each["order"] == "running" for each in first.ran(app)))
    stops.killed.set()
    (tmp_path / "release").touch()

    with agent_process(framework, tmp_path) as second:
        resumed = {
            step: second.start(app, conversation=step, variant="stored", resume=True) for step in STEPS
        }
        resumed["before_ask"].result(90)  # by now the hub knows that the first process has gone
        stops.approve("pending")
        read = {step: answer.result(90)["read"][0] for step, answer in resumed.items()}
    in_doubt = {"go_on_its_way", "running", "before_outcome"}
    assert Counter(each["order"] for each in second.ran(app)) == Counter(set(STEPS) - {"go_on_its_way"})
    assert {step for step in STEPS if "may or may not have taken effect" in read[step]} == in_doubt
    assert {step for step in STEPS if read[step].startswith("Refunded")} == set(STEPS) - in_doubt
    assert statuses(app) == sorted((step, "running" if step in in_doubt else "succeeded") for step in STEPS)
