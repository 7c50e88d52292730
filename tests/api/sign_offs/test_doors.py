"""A call's user and its sign-off, as hooks, Python and the command line send and hear them."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hooks.events import Hooks, denial, shell
from tests.support.waiting import eventually, wait_until
from toolhub.core.errors import DeniedError
from toolhub.store.models import Call, Person

pending = Call.objects.filter(status="pending")


@pytest.fixture
def hooks(api, root):
    return Hooks(api("agent", app="coding"), root)


def test_two_users_of_one_hook_key_and_session_get_their_own_calls_and_outcomes(hooks):
    listing = shell("gemini", "ls")  # it sends no id, so its calls are known by their arguments
    users = ("Zoë", "di")
    for user, event in [(each, listing.before) for each in users] + [
        (each, listing.after(each)) for each in users
    ]:
        hooks.laptop.post("/api/v1/hooks/gemini", json=event, headers={b"Toolhub-User": user.encode()})
    assert [(call["user"], call["result"]) for call in hooks.calls()] == [("Zoë", "Zoë"), ("di", "di")]


def test_a_hook_counts_the_approvals_and_waits_on_when_one_stops_counting(hooks, rule, person):
    ann, bob, cy = (person(name, "finance") for name in ("ann", "bob", "cy"))
    rule(approvers=["finance"], approvals=2)
    making = shell("claude-code", "make")
    assert "Approvals so far: 0 of 2." in hooks.denial(making)
    path = f"/api/v1/calls/{pending.get().id}/approve"
    for each in (ann, bob):
        each.post(path).raise_for_status()
    Person.objects.filter(user__username="ann").update(groups=[])  # found out only as the call starts
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(hooks.before, making, 30)
        wait_until(pending.exists)
        cy.post(path).raise_for_status()
        assert denial("claude-code", answer.result(30)) is None


async def test_python_names_a_user_and_hears_of_no_edit_that_was_denied(hub, ledger, rule, person):
    ann, edits = person("ann"), []
    rule(tool="pay", approvals=2)
    paying = asyncio.create_task(hub.tools.execute("pay", {"amount": 9}, user="cy", on_edit=edits.append))
    call = await eventually(pending.first)
    ann.post(f"/api/v1/calls/{call.id}/approve", json={"arguments": {"amount": 1}}).raise_for_status()
    ann.post(f"/api/v1/calls/{call.id}/deny").raise_for_status()
    with pytest.raises(DeniedError):
        await paying
    assert (call.user, call.user_verified, edits) == ("cy", False, [])


def test_a_command_names_a_user_and_says_how_many_must_approve(cli, ledger, rule, root):
    rule(tool="pay", test='user == "cy"', approvals=2)
    with ThreadPoolExecutor() as pool:
        calling = pool.submit(
            cli, "tool", "call", "pay", '{"amount": 1}', "--user", "cy", catch_exceptions=True
        )
        root.post(f"/api/v1/calls/{wait_until(pending.first).id}/deny")
        assert "Approvals so far: 0 of 2." in calling.result(30).stderr


def test_why_takes_a_user(cli, ledger, rule, root, read):
    rule(effect="deny", tool="pay", test='user == "cy"')
    for user, is_refused in (("cy", True), ("di", False)):
        outcomes = [
            root.post("/api/v1/tools/pay/why", json={"user": user}).json()["outcome"],
            json.loads(cli("tool", "why", "pay", "--user", user, "--json").stdout)["outcome"],
        ]
        assert [each == "refused" for each in outcomes] == [is_refused] * 2
        assert ("would be refused" in read(f"/why/?tool=pay&user={user}")) == is_refused
