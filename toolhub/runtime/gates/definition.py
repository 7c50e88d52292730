"""The code that would run is the code that was approved."""

from toolhub.core.errors import DefinitionChangedError
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class DefinitionGate(Gate):
    name = "definition"
    quiet = True

    def ask(self, question: Question) -> None:
        if question.definition_changed:
            raise DefinitionChangedError(
                f"Tool {question.tool.name!r} changed while the call waited, so the approval no longer holds."
            )
