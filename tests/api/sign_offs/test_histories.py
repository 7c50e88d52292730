"""Seeded histories, checked by a model that shares no code with the hub."""

import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from tests.support.apps import App

GROUPS = ["finance", "legal"]
MEMBERS = {"ann": ["finance"], "bob": ["finance"], "cy": ["legal"], "dee": ["legal"], "eve": GROUPS}
NAMES = list(MEMBERS)
AMOUNTS = [50, 500, 5000]


@dataclass
class Asked:
    key: str
    id: str
    sent: int
    amount: int
    user: str | None
    needs: set = field(default_factory=set)
    approvals: list = field(default_factory=list)  # of (name, amount), since the last edit
    denied: bool = False
    versions: list = field(default_factory=list)  # its amount after each number of edits


def restored(name):
    return {"groups": MEMBERS[name], "active": True, "role": "approver", "namespaces": None}


class History:
    """An app's call starts only when the app asks again, so anything can happen after its last approval."""

    def __init__(self, seed, root, app, clients, reviews):
        self.dice = random.Random(seed)
        self.root = root
        self.app = app
        self.clients = clients
        self.reviews = reviews
        self.people = {name: restored(name) for name in NAMES}
        self.rules = {}
        self.on_the_tool = set()
        self.waiting = []
        self.seen = Counter()

    def play(self, steps):
        moves = [self.approve] * 14 + [self.start] * 4 + [self.change_person] * 3 + [self.edit] * 2
        moves += [self.change_rules, self.change_tool, self.deny]
        self.change_rules()
        for number in range(steps):
            if len(self.waiting) < 2:
                self.ask(str(number))
            self.dice.choice(moves)(self.dice.choice(self.waiting))

    def tighten(self, call):
        call.needs |= {(groups, count) for above, groups, count in self.rules.values() if call.amount > above}
        call.needs |= self.on_the_tool

    def review(self):
        for call in self.waiting if self.reviews else ():
            self.tighten(call)

    def ask(self, key):
        amount, user = self.dice.choice(AMOUNTS), self.dice.choice([None, None, *NAMES])
        reply = self.app.ask("pay", {"amount": amount}, key, user=user)
        assert reply.status_code == 202
        self.waiting.append(call := Asked(key, reply.json()["id"], amount, amount, user, versions=[amount]))
        self.tighten(call)

    def approve(self, call, amount=None):
        name = self.dice.choice(list(self.clients))
        read = max(len(call.versions) - self.dice.choice([1, 1, 1, 2]), 0)  # at times, from before an edit
        body = {"edits": read} | ({} if amount is None else {"arguments": {"amount": amount}})
        reply = self.clients[name].post(f"/api/v1/calls/{call.id}/approve", json=body)
        assert reply.status_code in (200, 401, 403, 404, 409), reply.text
        if reply.status_code == 200:
            if amount not in (None, call.amount):
                call.amount = amount
                call.approvals = []
                call.versions.append(amount)
            call.approvals.append((name, amount or call.versions[read]))
            self.tighten(call)

    def edit(self, call):
        self.approve(call, self.dice.choice(AMOUNTS))

    def deny(self, call):
        call.denied |= self.root.post(f"/api/v1/calls/{call.id}/deny").is_success

    def change_person(self, _):
        name = self.dice.choice(NAMES)
        change = self.dice.choice(
            [
                {"active": False},
                {"role": "viewer"},
                {"groups": self.dice.sample(GROUPS, self.dice.randint(0, 1))},
                {"namespaces": ["other"]},
                *[restored(name)] * 8,
            ]
        )
        self.root.patch(f"/api/v1/people/{name}", json=change).raise_for_status()
        self.people[name] = self.people[name] | change

    def change_rules(self, _=None):
        if len(self.rules) > 1:
            self.root.delete(
                f"/api/v1/rules/{(gone := self.dice.choice(list(self.rules)))}"
            ).raise_for_status()
            del self.rules[gone]
            return
        above, count = self.dice.choice([10, 100, 1000]), self.dice.randint(1, 2)
        groups = tuple(self.dice.sample(GROUPS, self.dice.randint(2 - count, 2)))
        rule = {"effect": "ask", "test": f"args.amount > {above}", "approvers": groups, "approvals": count}
        if (reply := self.root.post("/api/v1/rules", json=rule)).is_success:
            self.rules[reply.json()["id"]] = (above, groups, count)
            self.review()

    def change_tool(self, _):
        groups = tuple(self.dice.sample(GROUPS, self.dice.randint(0, 1)))
        self.root.patch("/api/v1/tools/shop__pay", json={"approvers": groups}).raise_for_status()
        self.on_the_tool = {(groups, 1)} if groups else set()
        self.review()

    def start(self, call):
        answer = self.app.ask("pay", {"amount": call.sent}, call.key, user=call.user).json()
        if answer.get("go"):
            self.tighten(call)
            self.check(call, answer["arguments"]["amount"])
        if answer["status"] != "pending":
            self.waiting.remove(call)

    def check(self, call, ran):
        assert (call.denied, ran) == (False, call.amount)
        names = {name for name, amount in call.approvals if amount == ran}
        assert names
        for groups, count in call.needs:
            assert sum(self.qualifies(name, groups) and name != call.user for name in names) >= count, call
        self.seen["signed off"] += bool(call.needs)

    def qualifies(self, name, groups):
        person = self.people.get(name)
        able = person and person["active"] and person["role"] == "approver" and not person["namespaces"]
        return bool(able and (not groups or set(groups) & set(person["groups"])))


@pytest.mark.parametrize("reviews", [True, False], ids=["reviewed", "every review lost"])
@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 7))])
def test_no_call_runs_without_enough_qualified_people_for_its_very_arguments(
    hub, api, root, rule, person, seed, reviews
):
    if not reviews:  # as when each process dies between a change and its review of the waiting calls
        hub.database.after_change = lambda events: None
    clients = {name: person(name, *MEMBERS[name]) for name in NAMES} | {"a key with no owner": root}
    app = App(api("agent", app="shop"))
    rule(namespace="shop")
    history = History(seed, root, app, clients, reviews)
    history.play(250)
    assert history.seen["signed off"] >= 3
