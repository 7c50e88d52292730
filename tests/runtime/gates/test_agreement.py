"""Over random hubs and calls, Why?, what-if and the card each say what then really happens."""

import random
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from django.contrib.auth.models import User

from tests.support.waiting import wait_until
from toolhub import NotFoundError, SelectionContext, Tool
from toolhub.core.policy.callers import SYSTEM, Caller, Role, local_caller
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import accounts, budgets, groups, keys, rules, tools
from toolhub.runtime.gates.order import GATES
from toolhub.runtime.whatif.replay import what_if
from toolhub.runtime.why.explanation import explain
from toolhub.store.models import Call, Person
from toolhub.store.queries.people import caller_for

ROUNDS = 95
SCHEMA = {"type": "object", "properties": {"amount": {"type": "integer"}, "pin": {"type": "string"}}}
TESTS = ["", "args.amount > 100", "args.amount <= 100", "args.missing > 1", "caller != ''"]


def work(arguments):
    if arguments.get("fail"):
        raise RuntimeError("it broke")


@dataclass
class World:
    """One tool in a namespace of its own, and one caller, on a hub that the rounds share."""

    hub: object
    call: object
    dice: random.Random
    name: str
    caller: Caller = None

    def provide(self, source, requires_approval):
        options = {"namespace": self.name, "requires_approval": requires_approval, "sensitive": ["pin"]}
        self.hub.provide(f"plugin:{self.name}", [Tool(self.name, "Work.", SCHEMA, work, **options)], source)

    def set(self, **settings):
        tools.change_tools(self.hub.database, SYSTEM, {self.name: settings})

    def add_rule(self, effect, **fields):
        rules.add_rule(self.hub.database, SYSTEM, {"effect": effect, "tool": self.name} | fields)

    def new_caller(self):
        kind = self.dice.choice(["key", "key", "person", "script"])
        if kind == "key":
            spec = {"name": self.name, "role": "agent"}
            return keys.create_key(self.hub.database, SYSTEM, spec)[0].as_caller()
        if kind == "script":
            return local_caller(f"script:{self.name}", self.name)
        user = User.objects.create(username=self.name)
        Person.objects.create(user=user, role="operator")
        return caller_for(user)

    def change_caller(self, key_changes, role=Role.OPERATOR, active=True):
        database = self.hub.database
        if self.caller.kind == "person":
            user_id = int(self.caller.id.removeprefix("user:"))
            accounts.change_person(database, SYSTEM, user_id, role, active=active)
        elif self.caller.id in self.hub.catalog.keys_by_id and key_changes:
            keys.change_key(database, SYSTEM, self.name, key_changes)
        elif self.caller.id in self.hub.catalog.keys_by_id:
            keys.revoke_key(database, SYSTEM, self.name)


def random_rule(effect):
    def add(world):
        caller = world.dice.choice(["", "", world.name, world.caller.id, "someone else"])
        world.add_rule(effect, caller=caller, test=world.dice.choice(TESTS))

    return add


def trip_the_breaker(world):
    world.set(breaker={"failure_threshold": 1})
    world.add_rule("allow", caller="cli:operator")
    world.call({"amount": 1, "fail": True}, world.name)


def use_up_the_rate(world):
    world.set(rate_limit="1/hour")
    world.add_rule("allow", caller="operator")
    world.call({"amount": 1}, world.name)


def spend_the_budget(world):
    world.set(cost=5)
    budgets.set_budget(world.hub.database, SYSTEM, world.name, {"period": "day", "max_cost": 1})


def add_a_condition(world):
    expression = world.dice.choice(["mode == 'work'", "mode == ''"])
    tools.add_condition(world.hub.database, SYSTEM, world.name, "mode", expression)


REPLAYABLE = [
    random_rule("deny"),
    random_rule("ask"),
    random_rule("allow"),
    add_a_condition,
    lambda world: world.set(enabled=False),
    lambda world: world.set(requires_approval=not world.hub.tools.get(world.name).requires_approval),
    lambda world: world.hub.tools.disable_namespace(world.name),
]
# What-if leaves these gates out, or takes the caller as it is now on both sides.
OTHERS = [
    trip_the_breaker,
    use_up_the_rate,
    spend_the_budget,
    lambda world: groups.pause(world.hub.database, SYSTEM),
    lambda world: world.provide("edited", requires_approval=True),
    lambda world: world.hub.withdraw(f"plugin:{world.name}"),
    lambda world: world.change_caller({"namespaces": []}),
    lambda world: world.change_caller({"role": "viewer"}, Role.VIEWER),
    lambda world: world.change_caller(None, active=False),
]
EVERY_CHANGE = REPLAYABLE[:3] + REPLAYABLE + OTHERS  # rules twice, since many match nothing


def outcome_of(row):
    if row.status == "refused":
        return "denied" if row.refused_by == "rules" else "refused"
    return "held" if row.status == "pending" else "run"


def without_numbers(text):
    """A countdown moves on between the preview and the call."""
    return re.sub(r"\d+ s\b", "N s", text)


def test_the_card_of_a_running_tools_request_knows_its_calls_context(hub, key, on_loop, ended, read):
    async def step(arguments, context):
        return await context.approval_gate.request("go on")

    hub.provide("plugin:steps", [Tool("work", execute=step)], "first")
    tools.add_condition(hub.database, SYSTEM, "work", "mode", "mode == 'work'")
    running = on_loop(hub.calls.submit(CallRequest("work", {}, key(), context=SelectionContext(mode="work"))))
    request = wait_until(Call.objects.filter(status="pending").first)

    assert "It would be blocked" not in read("/approvals/")
    hub.approvals.approve(SYSTEM, request.id)
    assert ended(running.call).status == "succeeded"


def test_every_preview_agrees_with_the_real_call(hub, call, ended, read):
    dice, seen = random.Random(12), Counter()
    for number in range(ROUNDS):
        world = World(hub, call, dice, f"world{number}")
        world.provide("first", requires_approval=dice.random() < 0.65)
        world.caller = world.new_caller()
        arguments = {"amount": dice.choice([5, 500, 5, 500, "500", "many"]), "pin": "hunter2-secret"}

        def make_the_call(run_id, world=world, arguments=arguments):
            return call(arguments, world.name, world.caller, run_id=run_id, budget_id=world.name)

        first, before = make_the_call("first"), hub.refresh()
        # Each change takes its turn, among random others.
        changes = [
            EVERY_CHANGE[number % len(EVERY_CHANGE)],
            *dice.sample(REPLAYABLE, dice.choice([0, 0, 1, 2])),
        ]
        changes += dice.sample(OTHERS, dice.choice([0, 0, 0, 1]))
        dice.shuffle(changes)
        for change in changes:
            change(world)

        if first.status == "pending":
            card = read(f"/calls/{first.id}/")
            hub.approvals.approve(SYSTEM, first.id)
            claimed = ended(first)
            seen["card", claimed.refused_by] += 1
            assert ("It would be blocked" in card) == (claimed.status == "refused"), number
            if claimed.refused_by not in (None, "loaded"):  # which also suggests other names
                assert without_numbers(claimed.error_message) in without_numbers(card), number
                assert "it would still run" not in card

        why = None
        with suppress(NotFoundError):  # Why? knows no revoked key and no suspended person
            asked = {"arguments": arguments, "run_id": "second", "budget_id": world.name}
            why = explain(hub.database, hub.registry, SYSTEM, world.name, world.caller.id, **asked)
        second = make_the_call("second")
        seen["call", second.refused_by or second.status] += 1
        if why:
            assert why.outcome == {"run": "runs", "held": "waits"}.get(outcome_of(second), "refused"), number
            assert why.code == (second.error_code or None), number
        else:
            assert second.refused_by == "caller", number

        if not set(changes) & set(OTHERS):
            # The draft takes the changes back, so the replay runs from the second call to the first.
            replayed = [(each.before, each.after) for each in what_if(hub.database, SYSTEM, before, 1).calls]
            real = (outcome_of(second), outcome_of(first))
            # Arguments that were never checked, and that fail with a secret erased, might have passed whole.
            in_doubt = arguments["amount"] == "many" and second.refused_by != "arguments"
            expected = [("refused", "unknown")] if in_doubt else [real] if real[0] != real[1] else []
            assert replayed == expected, number
            seen["what-if", real[0]] += len(replayed)

        if second.status == "pending":
            hub.approvals.deny(SYSTEM, second.id)
        groups.resume(hub.database, SYSTEM)

    # No random change reaches these. Their own tests do.
    elsewhere = {"request", "retry", "disk", "run", "predicates", "sign_in", "backlog", "approval"}
    names = {gate.name for gate in GATES} - elsewhere
    assert {name for name in names if not seen["card", name]} == {"arguments"}, seen
    assert {name for name in names if not seen["call", name]} == {"definition"}, seen
    assert all(seen["what-if", outcome] for outcome in ("run", "held", "denied", "refused")), seen
