"""Whatever order things happen in, what runs is what was approved, and it runs once."""

import itertools
from collections import Counter
from dataclasses import dataclass

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

import toolhub
from toolhub import Tool

amounts = st.integers(1, 3)
requests = st.fixed_dictionaries(
    {"amount": amounts, "password": st.sampled_from(["first secret", "second one"])}
)
idempotency_keys = st.sampled_from([None, "a", "b"])
_names = (f"pay{number}" for number in itertools.count())


@dataclass
class Sent:
    arguments: dict
    key: str | None
    row: object


def reach_every_outcome(machine, ended):
    """A fixed sequence, since the random ones change with this file's text and may miss an outcome."""
    arguments = {"amount": 1, "password": "first secret"}
    edited = machine.send(arguments, "a")
    machine.retry(edited)
    machine.edit(edited, 2)
    ended(edited.row)
    machine.deny(machine.send(arguments | {"amount": 2}, None))
    machine.approve_after_a_switch_off(arguments | {"amount": 3}, None)
    machine.send(arguments, "b")
    machine.expire()
    machine.teardown()


@pytest.mark.parametrize("where", ["server", pytest.param("script", marks=pytest.mark.slow)])
def test_no_run_is_unapproved_doubled_or_changed(hub, operator, call, ended, key, advance, where):
    bot, seen = key(), Counter()
    if where == "server":
        hub.membership.start_serving()
        hub.calls.claims.enabled = True

    class Approvals(RuleBasedStateMachine):
        """It does not wait for an approved call to start, so later steps race with the claim."""

        calls = Bundle("calls")

        def __init__(self):
            super().__init__()
            self.name = next(_names)
            self.on = True
            self.runs = []
            self.approved = {}
            self.closed = set()
            self.cards = {}
            hub.provide("plugin:pay", [Tool(self.name, "Pay.", None, self.pay, requires_approval=True)])

        async def pay(self, arguments, context):
            self.runs.append((context.call_id, arguments))

        @initialize(target=calls, arguments=requests, key=idempotency_keys)
        def first_call(self, arguments, key):
            return self.send(arguments, key)

        @rule(target=calls, arguments=requests, key=idempotency_keys)
        def send(self, arguments, key):
            row = call(arguments, self.name, bot, idempotency_key=key and self.name + key)
            if row.id in self.cards:
                assert self.cards[row.id].arguments == arguments
                seen["joined"] += 1
            elif row.status != "refused":
                assert (row.status, self.on) == ("pending", True)
                self.cards[row.id] = Sent(arguments, key, row)
            return Sent(arguments, key, row)

        @rule(target=calls, sent=calls)
        def retry(self, sent):
            return self.send(sent.arguments, sent.key)

        @rule(sent=calls)
        def approve(self, sent):
            self.decide(sent, hub.approvals.approve, sent.arguments)

        @rule(sent=calls, amount=amounts)
        def edit(self, sent, amount):
            shown = sent.row.arguments | {"amount": amount}
            self.decide(sent, hub.approvals.approve, sent.arguments | {"amount": amount}, arguments=shown)

        @rule(target=calls, arguments=requests, key=idempotency_keys)
        def approve_after_a_switch_off(self, arguments, key):
            sent, was_on = self.send(arguments, key), self.on
            self.switch(False)
            self.approve(sent)
            self.switch(was_on)
            return sent

        @rule(sent=calls)
        def deny(self, sent):
            self.decide(sent, hub.approvals.deny, None)

        @rule()
        def expire(self):
            advance(901)
            self.closed |= self.cards.keys()

        @rule(on=st.booleans())
        def switch(self, on):
            (hub.tools.enable if on else hub.tools.disable)(self.name)
            self.on = on

        def decide(self, sent, decision, to_run, **options):
            waits = sent.row.id in self.cards.keys() - self.closed
            try:
                decision(operator, sent.row.id, **options)
            except toolhub.AlreadyDecidedError:
                assert not waits
                return
            assert waits
            self.closed.add(sent.row.id)
            if to_run and self.on:
                self.approved[sent.row.id] = to_run
            else:
                assert ended(sent.row).status in ("denied", "refused", "expired")

        @invariant()
        def each_run_was_approved_as_it_ran_and_ran_once(self):
            runs = list(self.runs)
            assert all(self.approved.get(call_id) == arguments for call_id, arguments in runs)
            once = [self.cards[call_id].key or call_id for call_id, _ in runs]
            assert len(once) == len(set(once))

        def teardown(self):
            for call_id in self.cards.keys() - self.closed:
                hub.approvals.cancel(operator, call_id)
            hub.tidy()
            outcomes = {call_id: ended(sent.row) for call_id, sent in self.cards.items()}
            self.each_run_was_approved_as_it_ran_and_ran_once()
            assert {each.id for each in outcomes.values() if each.status == "succeeded"} == dict(
                self.runs
            ).keys()
            seen.update(each.status for each in outcomes.values())
            seen["edited"] += sum(
                bool(each.original_arguments and each.started_at) for each in outcomes.values()
            )

    reach_every_outcome(Approvals(), ended)
    assert all(seen[each] for each in ("succeeded", "edited", "denied", "expired", "refused", "joined")), seen
    run_state_machine_as_test(Approvals, settings=settings(max_examples=25, stateful_step_count=20))
