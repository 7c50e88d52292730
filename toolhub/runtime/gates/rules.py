"""No rule denies the call. The strictest rule that matches is noted on the question."""

from collections.abc import Iterator

from toolhub.core.errors import ForbiddenError, RefusalError
from toolhub.core.policy.rules import Effect, deciding_rule
from toolhub.runtime.gates.gate import Finding, Gate
from toolhub.runtime.gates.question import Question


class RulesGate(Gate):
    name = "rules"
    reads_arguments = True

    def can_answer(self, question: Question) -> bool:
        return True  # for the rules whose tests read no arguments

    def ask(self, question: Question) -> None:
        if not question.catalog.rules:
            return
        rules = filter(question.can_test, question.rules_in_force())
        question.rule = rule = deciding_rule(rules, question.matches)
        if rule and rule.effect == Effect.DENY:
            raise ForbiddenError(f"A rule denies this call: {question.reason_of(rule)}")

    def explain(self, question: Question) -> Iterator[Finding]:
        try:
            self.ask(question)
        except RefusalError as refusal:
            yield Finding.refusing(refusal)
            return
        if untested := [f"`{each}`" for each in question.rules_in_force() if not question.can_test(each)]:
            yield Finding("unknown", f"It depends on the arguments: {'; '.join(untested)}.")
        else:
            yield Finding(
                "pass", f"The rule `{question.rule}` matches." if question.rule else "No rule matches."
            )
