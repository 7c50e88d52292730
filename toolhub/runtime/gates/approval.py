"""The call waits for a person if a rule asks, or if its tool requires it. No rule waives a sign-off."""

from collections.abc import Iterator

from toolhub.core.policy.ambiguity import ambiguity
from toolhub.core.policy.rules import Effect
from toolhub.core.policy.sign_offs import in_words
from toolhub.runtime.gates.gate import Finding, Gate, Hold
from toolhub.runtime.gates.question import Question


class ApprovalGate(Gate):
    name = "approval"
    after_approval = False

    def ask(self, question: Question) -> Hold | None:
        rule = question.rule
        if rule and rule.effect == Effect.ASK:
            return Hold(f"A rule asks for approval: {question.reason_of(rule)}")
        if question.tool.sign_offs:
            return Hold("This tool requires a sign-off.")
        if rule is None and question.tool.settings.requires_approval:
            return Hold(" ".join([_why_it_asks(question), *_void_waivers(question)]))
        return None

    def explain(self, question: Question) -> Iterator[Finding]:
        untested = [each for each in question.rules_in_force() if not question.can_test(each)]
        if question.rule and question.rule.effect == Effect.DENY:
            yield Finding("skipped", "A rule denies it first.")
        elif hold := self.ask(question):
            yield Finding("hold", hold.reason)
            if question.sign_offs:
                yield Finding("hold", f"It needs {in_words(question.sign_offs)}.")
        elif any(each.effect == Effect.ASK for each in untested):
            yield Finding("unknown", "A rule may ask for it.")
        elif question.tool.settings.requires_approval:
            yield Finding("pass", "A rule waives it.")
        else:
            yield Finding("pass", "Neither the tool nor a rule asks for it.")


def _why_it_asks(question: Question) -> str:
    namespace = question.tool.asked_by
    if not namespace:
        return "This tool requires approval."
    asked = "every call" if question.catalog.asks[namespace] == "everything" else "all but reads"
    return f"This tool requires approval: its namespace {namespace!r} asks for {asked}."


def _void_waivers(question: Question) -> Iterator[str]:
    for rule in question.covering_rules():
        if ambiguity(rule, question.catalog, question.caller):
            subject = f"Rule {rule.id}" if rule.id else "The draft"
            yield f"{subject} does not waive it, since its name fits more than one kind of caller."
