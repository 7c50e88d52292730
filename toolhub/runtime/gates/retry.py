"""A retry gets the earlier call's outcome, whatever the later gates would say now."""

from toolhub.runtime.gates.gate import Gate, SameAs
from toolhub.runtime.gates.question import Question


class RetryGate(Gate):
    name = "retry"
    needs_database = True
    reads_calls = False  # the batch remembers its own calls
    after_approval = False
    despite = ("loaded",)  # a retry is still answered when its tool has gone
    quiet = True

    def ask(self, question: Question) -> SameAs | None:
        earlier = question.find_earlier_call() if question.find_earlier_call else None
        return SameAs(earlier) if earlier else None
