"""The request could be read: it is well formed and within the limits, or its seal opened."""

from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class RequestGate(Gate):
    name = "request"
    shown_in = "arguments"
    quiet = True

    def ask(self, question: Question) -> None:
        if question.unreadable:
            raise question.unreadable
