"""Sign-offs between two processes, and across `kill -9`."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest

from tests.faults.helpers import WITNESS, all_calls, call, outcome, witnessed
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
NAMES = ["ann", "bob", "cy"]
MAKE_PEOPLE = f"""
    import toolhub

    database = toolhub.open().database

    from toolhub.core.policy.callers import SYSTEM
    from toolhub.runtime.controls.people import invite_person

    for name in {NAMES}:
        invite_person(database, SYSTEM, name, "approver", groups=["finance"])
"""


@pytest.fixture
def pair(start_server):
    first = start_server(WITNESS)
    first.script(MAKE_PEOPLE)
    sign_off = {"approvers": ["finance"], "approvals": 2}
    first.admin.patch("/api/v1/tools/guarded", json=sign_off).raise_for_status()
    first.keys = {name: first.client("approver", owner=name).key for name in NAMES}
    return first, start_server(beside=first)


class Approvers:
    """Each approval names the arguments that it is for, so the record of a run can be held against them."""

    def __init__(self, servers):
        self.clients = {
            (name, number): server.client_for(key)
            for name, key in servers[0].keys.items()
            for number, server in enumerate(servers)
        }
        self.sent = set()

    def approve(self, call_id, name, server, tag):
        status = None  # a kill may take the answer of an approval that counted
        with suppress(httpx2.TransportError):
            reply = self.clients[name, server].post(
                f"/api/v1/calls/{call_id}/approve", json={"arguments": {"tag": tag}}
            )
            status = reply.status_code
            assert status in (200, 409, 503), reply.text
        if status != 409:
            self.sent.add((call_id, name, tag))
        return status

    def check(self, server):
        runs, calls = witnessed(server), {each["id"]: each for each in all_calls(server.admin)}
        assert max(Counter(call_id for call_id, _ in runs).values()) == 1
        for call_id, tag in runs:
            given = calls[call_id]["approvals"]["given"]
            assert (len(set(given)), calls[call_id]["arguments"]["tag"]) == (2, tag)
            assert {(call_id, name, tag) for name in given} <= self.sent


def hold(client, count):
    return [call(client, "guarded", f"t{number}", wait=0).json()["id"] for number in range(count)]


def test_one_person_approving_through_two_processes_at_once_counts_once(pair):
    approvers, ids = Approvers(pair), hold(pair[0].client(), 15)
    with ThreadPoolExecutor(4) as pool:
        for number, call_id in enumerate(ids):
            twice = [pool.submit(approvers.approve, call_id, "ann", n % 2, f"t{number}") for n in range(4)]
            assert sorted(each.result() for each in twice) == [200, 409, 409, 409]
        assert witnessed(pair[0]) == []
        for number, call_id in enumerate(ids):
            both = [pool.submit(approvers.approve, call_id, NAMES[1 + n], n, f"t{number}") for n in range(2)]
            assert sorted(each.result() for each in both) == [200, 409]
    assert {outcome(pair[1].admin, each)["status"] for each in ids} == {"succeeded"}
    approvers.check(pair[0])


@pytest.mark.parametrize("kills", [0, 2])
def test_racing_approvals_and_edits_run_only_what_two_people_approved(pair, kills):
    dice, approvers, ids = random.Random(kills), Approvers(pair), hold(pair[0].client(), 30)
    with ThreadPoolExecutor(6) as pool:
        for turn in range(3):
            # Of edits that race, one wins. So each call gets several bursts, in which people can agree.
            moves = [
                (call_id, name, dice.randrange(2), dice.choice("ab"))
                for _ in range(3)
                for call_id in ids[turn * 10 :][:10]
                for name in dice.sample(NAMES, k=3)
            ]
            sending = [pool.submit(approvers.approve, *move) for move in moves]
            if turn < kills:
                sending[40].result()
                pair[turn].kill()
                pair[turn].start()
            for each in sending:
                each.result()
    for call_id in ids:  # whatever a kill cut off, two people can still finish it
        for name in NAMES[:2]:
            approvers.approve(call_id, name, 0, "last")
    wait_until(
        lambda: {each["status"] for each in all_calls(pair[0].admin)} <= {"succeeded", "interrupted"}, 90
    )
    assert len({tag for _, tag in witnessed(pair[0])} & {"a", "b"}) == 2
    approvers.check(pair[0])
