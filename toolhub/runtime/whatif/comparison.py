"""What-if: putting a recorded call to the gates, as things are and under a draft."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import combinations
from typing import Any

from toolhub.core.errors import InvalidArgumentsError
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.earlier import Started, as_earlier
from toolhub.core.policy.governed import Governed, govern
from toolhub.core.policy.replay import CallOutcome
from toolhub.core.policy.rules import Effect
from toolhub.core.policy.users import CallUser
from toolhub.core.secrets.erased import depends_on_erased
from toolhub.core.secrets.masking import holds_mask
from toolhub.core.tools.conditions import Condition, SelectionContext
from toolhub.runtime.gates.arguments import ArgumentsGate
from toolhub.runtime.gates.conditions import PredicatesGate
from toolhub.runtime.gates.order import GATES
from toolhub.runtime.gates.question import Question
from toolhub.runtime.gates.walk import judge

# A question that the record cannot answer: a CEL test by its text, or a gate that needs the tool's code.
Doubt = tuple[str, str]
_MOST_DOUBTS = 6
_UNASKED = {
    PredicatesGate.name: "a condition in Python was never asked about this call",
    ArgumentsGate.name: "its arguments were never checked, and some are erased",
}


@dataclass(frozen=True)
class Recorded:
    """A call as history has it. In `passed`, None means that it was turned away before that gate."""

    tool: str
    caller: Caller
    context: SelectionContext
    arguments: dict[str, Any]
    run_id: str | None
    user: CallUser
    passed: Mapping[str, bool | None]  # by the name of each gate that needs the tool's code
    find_started: Callable[[], Started]


@dataclass(frozen=True)
class Difference:
    before: CallOutcome
    after: CallOutcome
    reason: str


class Comparison:
    def __init__(self, current: Catalog, draft: Catalog, now: datetime) -> None:
        self._catalogs = current, draft
        self._now = now
        self._rest_is_same = _rest(current) == _rest(draft)
        self._tools: dict[str, list[Governed]] = {}

    def difference(self, call: Recorded) -> Difference | None:
        """How the draft changes the call's outcome. Every answer to every doubt is tried."""
        questions = self._questions(call)
        if self._rest_is_same and _particulars(questions[0]) == _particulars(questions[1]):
            return None
        call = _with_code_gates_settled(call, questions[0])
        doubts = list(dict.fromkeys(doubt for each in questions for doubt in _doubts(each, call)))
        if len(doubts) > _MOST_DOUBTS:
            return Difference("unknown", "unknown", "Too many tests read an erased value.")
        trials = [[_outcome(each, call, doubts, true) for each in questions] for true in _subsets(doubts)]
        pairs = {(before, after) for (before, _), (after, _) in trials}
        if all(before == after for before, after in pairs):
            return None
        before, after = next(iter(pairs))
        if len(pairs) == 1:
            return Difference(before, after, trials[0][1][1])
        known = all(other == before for other, _ in pairs)
        return Difference(before if known else "unknown", "unknown", _explain(doubts))

    def _questions(self, call: Recorded) -> list[Question]:
        if call.tool not in self._tools:
            self._tools[call.tool] = [govern(catalog, call.tool) for catalog in self._catalogs]
        context = call.caller.vouched(call.context)
        return [
            Question(
                catalog=catalog,
                caller=call.caller,
                tool=tool,
                context=context,
                arguments=call.arguments,
                now=self._now,
                run_id=call.run_id,
                user=call.user,
                find_started=call.find_started,
            )
            for catalog, tool in zip(self._catalogs, self._tools[call.tool], strict=True)
        ]


def _rest(catalog: Catalog) -> Catalog:
    return replace(catalog, tools={}, rules=(), namesakes=())


def _particulars(question: Question) -> object:
    """All that a gate can see of the catalog beside `_rest`."""
    catalog, tool = question.catalog, question.tool
    return (
        tool,
        catalog.tools.get(tool.name),
        question.rules_in_force(),
        as_earlier(catalog, question.started),
    )


def _with_code_gates_settled(call: Recorded, question: Question) -> Recorded:
    """Answer what needs no code after all: a tool with no predicates, and arguments that are whole."""
    passed = dict(call.passed)
    if passed[PredicatesGate.name] is None and not question.catalog.tools[call.tool].predicates:
        passed[PredicatesGate.name] = True
    if passed[ArgumentsGate.name] is None:
        try:
            question.schema.validate(call.arguments)
            passed[ArgumentsGate.name] = True
        except InvalidArgumentsError:
            passed[ArgumentsGate.name] = None if holds_mask(call.arguments) else False
    return replace(call, passed=passed)


def _rule_doubt(effect: Effect, test: str) -> Doubt:
    # A test that errors is false for `allow` and true for the others, so the two are tried apart.
    return ("allow" if effect == Effect.ALLOW else "guard", test)


def _doubts(question: Question, call: Recorded) -> Iterator[Doubt]:
    yield from (("gate", name) for name, passed in call.passed.items() if passed is None)
    if not holds_mask([call.arguments, question.context.facts]):
        return
    for condition in question.tool.conditions:
        if depends_on_erased(condition.text, "condition", question.context.facts):
            yield ("condition", condition.text)
    for rule in question.rules_in_force():
        if depends_on_erased(rule.test, "rule", question.facts):
            yield _rule_doubt(rule.effect, rule.test)


def _subsets(doubts: list[Doubt]) -> Iterator[tuple[Doubt, ...]]:
    for size in range(len(doubts) + 1):
        yield from combinations(doubts, size)


def _outcome(
    question: Question, call: Recorded, doubts: list[Doubt], true: Collection[Doubt]
) -> tuple[CallOutcome, str]:
    """The call's outcome and its reason, supposing that of the doubts just those in `true` hold."""
    if any(not (passed or ("gate", name) in true) for name, passed in call.passed.items()):
        return "refused", ""
    question = _supposing(question, doubts, true) if doubts else question
    gates = [gate for gate in GATES if gate.in_what_if and not (gate.needs_code or gate.needs_database)]
    verdict, rule = judge(question, gates), question.rule
    if verdict.refusal:
        return "denied" if rule and rule.effect == Effect.DENY else "refused", verdict.refusal.error.message
    if verdict.hold:
        return "held", verdict.hold
    return "run", f"A rule allows it: {rule.reason or rule}" if rule else "Nothing holds it."


def _supposing(question: Question, doubts: list[Doubt], true: Collection[Doubt]) -> Question:
    def settled(doubt: Doubt) -> str:
        return str(doubt in true).lower() if doubt in doubts else doubt[1]

    rules = tuple(
        replace(rule, test=settled(_rule_doubt(rule.effect, rule.test)), reason=rule.reason or str(rule))
        for rule in question.rules_in_force()
    )
    conditions = tuple(
        Condition(each.type, settled(("condition", each.text))) for each in question.tool.conditions
    )
    return replace(
        question,
        catalog=replace(question.catalog, rules=rules),
        tool=replace(question.tool, conditions=conditions),
    )


def _explain(doubts: Iterable[Doubt]) -> str:
    causes = (
        _UNASKED.get(text, f"the gate {text!r} was never asked")
        if kind == "gate"
        else f"`{text}` reads an erased value"
        for kind, text in doubts
    )
    return f"Cannot tell: {'; '.join(dict.fromkeys(causes))}."
