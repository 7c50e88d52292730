"""The tool's conditions are true of the caller's context. Those in Python are asked after those in CEL."""

from collections.abc import Iterator

from toolhub.core.errors import ConditionFailedError
from toolhub.core.tools.conditions import Condition, first_objection
from toolhub.runtime.gates.gate import Finding, Gate
from toolhub.runtime.gates.question import Question


class ConditionsGate(Gate):
    name = "conditions"
    while_running = True

    def ask(self, question: Question) -> None:
        if question.tool.conditions and (objection := first_objection(self._own(question), question.context)):
            raise ConditionFailedError(f"Tool {question.tool.name!r} is not available here: {objection}.")

    def explain(self, question: Question) -> Iterator[Finding]:
        for condition in self._own(question):
            if objection := condition.objection(question.context):
                yield Finding.refusing(ConditionFailedError(f"T{objection[1:]}."))
            else:
                yield Finding("pass", f"The {condition.type} condition `{condition.text}` is true.")
        elsewhere = [] if question.tool.tool else question.catalog.tools[question.tool.name].predicates
        if self.needs_code:
            for text in elsewhere:
                yield Finding("unknown", f"`{text}` can be asked only where its code is.")
        elif not (question.tool.conditions or elsewhere):
            yield Finding("pass", "The tool has none.")

    def _own(self, question: Question) -> list[Condition]:
        return [each for each in question.tool.conditions if callable(each.predicate) == self.needs_code]


class PredicatesGate(ConditionsGate):
    name = "predicates"
    needs_code = True
    shown_in = "conditions"
