"""The tool's breaker is closed, or half-open with no other call as its probe."""

import math
from datetime import timedelta

from toolhub.core.errors import BreakerOpenError
from toolhub.core.history.status import Status
from toolhub.core.tools.breaker import BreakerState
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question
from toolhub.store.models import Breaker, Call
from toolhub.store.transaction import Transaction
from toolhub.store.writes import breakers


class BreakerGate(Gate):
    name = "breaker"
    needs_database = True

    def applies(self, question: Question) -> bool:
        return question.tool.name in question.catalog.tripped

    def ask(self, question: Question) -> None:
        name, now = question.tool.name, question.now.timestamp()
        row = Breaker.objects.filter(tool=name).first()
        if row is None:
            return
        circuit = row.circuit.at(now)
        if circuit.state == BreakerState.OPEN:
            wait = (circuit.retry_at or now) - now
            message = (
                f"Tool {name!r} keeps failing, so its breaker is open. Try again in {math.ceil(wait)} s."
            )
            raise BreakerOpenError(message, retry_after=wait)
        probe = Call.objects.filter(id=row.probe, status=Status.RUNNING)
        if question.tool.app:  # it may never report, and must not bar the tool until its timeout
            patience = timedelta(seconds=question.tool.settings.breaker.reset_timeout)
            probe = probe.filter(started_at__gt=question.now - patience)
        if circuit.state == BreakerState.HALF_OPEN and question.starts_now and probe.exists():
            message = f"Tool {name!r} is being probed after its breaker opened. Try again shortly."
            raise BreakerOpenError(message, retry_after=1)

    def why_passed(self, question: Question) -> str:
        if question.catalog.breaker_state(question.tool.name, question.now) == BreakerState.CLOSED:
            return "It is closed."
        return "It is half-open: this call would be its probe."

    def on_start(self, tx: Transaction, question: Question, call_id: str) -> None:
        breakers.take_probe(tx, question.tool.name, call_id)

    def on_refusal(self, tx: Transaction, question: Question) -> None:
        breakers.count_rejection(question.tool.name)
