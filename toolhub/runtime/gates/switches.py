"""The tool is on, and so are its namespace and its plugin or upstream."""

from toolhub.core.errors import DisabledError
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class SwitchesGate(Gate):
    name = "switches"
    while_running = True

    def ask(self, question: Question) -> None:
        if off := question.tool.off(question.now):
            flips = question.tool.flips(question.now)
            wait = (flips[0] - question.now).total_seconds() if flips else None
            raise DisabledError(f"Tool {question.tool.name!r} is off: {off}.", retry_after=wait)

    def why_passed(self, question: Question) -> str:
        return "The tool and its groups are on."
