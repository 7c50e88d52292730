"""The database's disk has room to record the call, beyond what is kept for operators."""

from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class DiskGate(Gate):
    name = "disk"
    needs_database = True
    reads_calls = False
    after_approval = False  # its row is there already, and a person has said yes
    despite = ("caller", "loaded", "scope", "request")  # their refusals would take a row each
    leaves_row = False
    quiet = True

    def ask(self, question: Question) -> None:
        if question.require_room:
            question.require_room()
