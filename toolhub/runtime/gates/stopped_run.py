"""Nobody has stopped the call's run."""

from toolhub.core.errors import DisabledError
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class StoppedRunGate(Gate):
    name = "run"
    while_running = True
    in_what_if = False  # as for a pause
    shown_in = "switches"
    quiet = True

    def ask(self, question: Question) -> None:
        if stop := question.catalog.stopped_runs.get((question.caller.id, question.run_id)):
            raise DisabledError(stop.told)
