"""Nobody has paused all tools."""

from toolhub.core.errors import DisabledError
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class PauseGate(Gate):
    name = "pause"
    while_running = True
    in_what_if = False  # a pause would refuse every call with and without the draft, and hide the rest
    shown_in = "switches"
    quiet = True

    def ask(self, question: Question) -> None:
        if pause := question.catalog.pause:
            reason = f": {pause.reason}" if pause.reason else "."
            raise DisabledError(f"All tools were paused by {pause.by}{reason}")
