"""The caller's namespaces include the tool's."""

from toolhub.core.policy.callers import Permission
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class ScopeGate(Gate):
    name = "scope"
    while_running = True

    def ask(self, question: Question) -> None:
        question.caller.require_over(Permission.CALL, question.tool.namespace)

    def why_passed(self, question: Question) -> str:
        return f"The caller may call tools in the namespace {question.tool.namespace!r}."
