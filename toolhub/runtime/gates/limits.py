"""The call fits its rate limits and budgets. One gate asks both, to tell the longest wait."""

from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question
from toolhub.store.queries.limits import limit_refusal
from toolhub.store.transaction import Transaction
from toolhub.store.writes import metering


class LimitsGate(Gate):
    name = "limits"
    needs_database = True
    reads_calls = False

    def applies(self, question: Question) -> bool:
        return bool(question.meters.rates or question.meters.budgets)

    def ask(self, question: Question) -> None:
        if refusal := limit_refusal(question.meters, question.run_id, question.now):
            raise refusal

    def why_passed(self, question: Question) -> str:
        names = [str(each.rate) for each in question.meters.rates]
        names += [f"budget {each.name!r}" for each in question.meters.budgets]
        return f"It fits {' and '.join(names)}." if names else "No rate limit or budget applies."

    def on_start(self, tx: Transaction, question: Question, call_id: str) -> None:
        metering.charge(tx, question.meters, question.run_id)
