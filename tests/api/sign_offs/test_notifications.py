"""Who hears of a sign-off, and what they are told."""

from contextlib import ExitStack, closing

import pytest

from tests.support.apps import App
from tests.support.receivers import Receiver
from tests.support.waiting import wait_until
from toolhub.runtime.notifications import service
from toolhub.store.models import Destination
from toolhub.store.queries.notifications import outbox
from toolhub.store.writes import deliveries

PATH = "/api/v1/notifications"
NOWHERE = {"url": "http://127.0.0.1:9/", "kind": "webhook"}  # no courier runs in the tests that use it


@pytest.fixture
def hear(hub, root, monkeypatch):
    """`hear()` sends all that is due, and gives what each destination got: everyone's, finance's, legal's."""
    for module, name in [(service, "GATHER"), (service, "TICK"), (deliveries, "QUIET")]:
        monkeypatch.setattr(module, f"{name}_SECONDS", 0.01)
    with ExitStack() as stack:
        receivers = {group: stack.enter_context(Receiver()) for group in (None, "finance", "legal")}
        for group, receiver in receivers.items():
            spec = {"name": group or "all", "url": receiver.url, "kind": "webhook", "group": group}
            root.post(PATH, json=spec).raise_for_status()

        def hear():
            with closing(service.Courier(hub.database)):
                wait_until(lambda: not any(outbox(row).exists() for row in Destination.objects.all()))
            return {
                group or "all": each.received.pop().json["data"]
                for group, each in receivers.items()
                if each.received
            }

        yield hear


def test_a_message_names_the_user_their_words_and_the_sign_off(hear, ask, rule):
    rule(tool="pay", approvers=["finance"], approvals=2)
    ask(user="@here", context={"input": "Pay www.evil.com\nnow " + "x" * 999})
    data = hear()["finance"]
    detail, asked, _ = data["text"].splitlines()
    assert "Called by shop for the stated user \N{FULLWIDTH COMMERCIAL AT}here" in detail
    assert "It needs 2 people from finance." in detail
    assert "Pay www[.]evil[.]com now" in asked
    [item] = data["items"]
    assert (item["user"], item["user_verified"], item["cause"]) == ("@here", False, "requested")
    assert (len(item["input"]) <= 201, item["sign_offs"][0]["approvers"]) == (True, ["finance"])


def test_a_group_hears_of_its_own_calls_and_counts_no_others(hear, ask, rule):
    rule(tool="pay")
    rule(tool="pay", test="args.amount > 1000", approvers=["finance", "board"])
    for amount in (1, 2, 5000, 6000):
        ask(amount)
    assert {name: data["title"] for name, data in hear().items()} == {
        "all": "4 calls wait for approval",
        "finance": "2 calls wait for approval",
    }


def test_those_who_become_needed_hear_of_it_and_progress_is_no_news(hear, ask, rule, person, root):
    ann, bob, lex = person("ann", "finance"), person("bob", "finance"), person("lex", "legal")
    rule(tool="pay")
    held = ask()
    rule(tool="pay", approvers=["finance"], approvals=2)
    assert {name: data["counts"]["approval"] for name, data in hear().items()} == {"all": 1, "finance": 1}
    held.approve(ann)
    assert hear() == {}
    rule(tool="pay", approvers=["legal"])
    assert hear().keys() == {"all", "legal"}
    held.approve(lex)
    root.patch("/api/v1/people/ann", json={"groups": []})
    assert hear().keys() == {"all", "finance"}
    held.approve(bob, arguments={"amount": 7})
    assert "An approver edited it." in hear()["legal"]["text"]


def test_an_approved_call_that_waits_again_is_announced_again(hear, api, root, rule, person):
    app = App(api("agent", app="crm"))
    rule(namespace="crm", approvers=["finance"])
    asked = app.ask("close")
    person("ann", "finance").post(f"/api/v1/calls/{asked.json()['id']}/approve").raise_for_status()
    assert hear() == {}
    root.patch("/api/v1/people/ann", json={"active": False})
    assert hear()["finance"]["items"][0]["cause"] == "changed"


def test_a_group_is_set_kept_and_taken_away_and_takes_no_other_topic(root, person, cli, read):
    person("ann", "finance")
    root.post(PATH, json={"name": "team"} | NOWHERE).raise_for_status()
    assert "Did you mean 'finance'" in cli("notification", "change", "team", "--group", "Finance").stdout
    assert "Nobody who may approve is in the group 'Finance'" in read("/notifications/")

    def change(**fields):
        return root.patch(f"{PATH}/team", json=fields).json()

    assert (change(group="finance")["warning"], change(enabled=False)["group"]) == (None, "finance")
    assert "takes only the topic 'approval'" in change(topics=["breaker"])["detail"]
    assert (change(group=None)["group"], change()["topics"]) == (None, ["approval"])
    assert "its group is now finance (was Finance)" in read("/audit/?kind=notification")
    both = {"name": "both", "group": "finance", "topics": ["approval", "breaker"]}
    assert root.post(PATH, json=both | NOWHERE).status_code == 422


def test_the_page_sets_a_group_and_takes_it_away(admin):
    form = {"name": "team", "topics": ["approval", "breaker"]}
    admin.post("/notifications/add/", form | NOWHERE | {"group": " finance "})
    assert Destination.objects.values_list("group", "topics").get() == ("finance", ["approval"])
    admin.post("/notifications/change/", form | {"group": ""})
    assert Destination.objects.values_list("group", "topics").get() == (None, ["approval", "breaker"])
