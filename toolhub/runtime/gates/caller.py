"""The caller still exists, and its role may call tools."""

from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class CallerGate(Gate):
    name = "caller"
    while_running = True
    shown_in = "scope"
    quiet = True

    def ask(self, question: Question) -> None:
        question.caller.require_able_to_call(question.now)
