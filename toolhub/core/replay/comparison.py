"""What-if: putting a recorded call to the pipeline's policy, as things are and under a draft."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import combinations
from typing import Any, Literal

from toolhub.core.errors import InvalidArgumentsError, RefusalError
from toolhub.core.policy import judging as policy
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed, govern
from toolhub.core.policy.rules import Effect
from toolhub.core.replay.erased import depends_on_erased
from toolhub.core.secrets.masking import holds_mask
from toolhub.core.tools.conditions import Condition, SelectionContext

Fate = Literal["run", "held", "denied", "refused", "unknown"]

# A question that the record cannot answer: a CEL test by its text, or one of the two below.
Doubt = tuple[str, str]
_PREDICATES: Doubt = ("code", "a condition in Python was never asked about this call")
_SCHEMA: Doubt = ("schema", "its arguments were never checked, and some are erased")
_MOST_DOUBTS = 6


@dataclass(frozen=True)
class Recorded:
    """A call as history has it. None means that the call was turned away before that gate."""

    tool: str
    caller: Caller
    context: SelectionContext
    arguments: dict[str, Any]
    run_id: str | None
    passed_predicates: bool | None
    passed_schema: bool | None


@dataclass(frozen=True)
class Difference:
    before: Fate
    after: Fate
    reason: str


class Comparison:
    """Two catalogs, each without its pause: a pause would refuse every call in both, and hide the rest."""

    def __init__(self, current: Catalog, draft: Catalog, now: datetime) -> None:
        self._catalogs = replace(current, pause=None), replace(draft, pause=None)
        self._now = now
        self._tools: dict[str, list[Governed]] = {}

    def difference(self, call: Recorded) -> Difference | None:
        """How the draft changes the call's fate. Every answer to every doubt is tried."""
        questions = self._questions(call)
        if _gates(questions[0]) == _gates(questions[1]):
            return None
        call = _with_schema_checked(call, questions[0])
        doubts = list(dict.fromkeys(doubt for each in questions for doubt in _doubts(each, call)))
        if len(doubts) > _MOST_DOUBTS:
            return Difference("unknown", "unknown", "Too many tests read an erased value.")
        trials = [[_fate(each, call, doubts, true) for each in questions] for true in _subsets(doubts)]
        pairs = {(before, after) for (before, _), (after, _) in trials}
        if all(before == after for before, after in pairs):
            return None
        before, after = next(iter(pairs))
        if len(pairs) == 1:
            return Difference(before, after, trials[0][1][1])
        known = all(other == before for other, _ in pairs)
        return Difference(before if known else "unknown", "unknown", _explain(doubts))

    def _questions(self, call: Recorded) -> list[policy.Question]:
        if call.tool not in self._tools:
            self._tools[call.tool] = [govern(catalog, call.tool) for catalog in self._catalogs]
        context = call.caller.vouched(call.context)
        return [
            policy.Question(catalog, tool, call.caller, context, call.arguments, call.run_id, self._now)
            for catalog, tool in zip(self._catalogs, self._tools[call.tool], strict=True)
        ]


def _gates(question: policy.Question) -> tuple[Governed, object]:
    return question.tool, policy.rules_in_scope(question)


def _with_schema_checked(call: Recorded, question: policy.Question) -> Recorded:
    if call.passed_schema is not None:
        return call
    try:
        question.schema.validate(call.arguments)
    except InvalidArgumentsError:
        return call if holds_mask(call.arguments) else replace(call, passed_schema=False)
    return replace(call, passed_schema=True)


def _rule_doubt(effect: Effect, test: str) -> Doubt:
    # A test that errors is false for `allow` and true for the others, so the two are tried apart.
    return ("allow" if effect == Effect.ALLOW else "guard", test)


def _doubts(question: policy.Question, call: Recorded) -> Iterator[Doubt]:
    if call.passed_predicates is None and question.catalog.tools[call.tool].predicates:
        yield _PREDICATES
    if call.passed_schema is None:
        yield _SCHEMA
    if not holds_mask([call.arguments, question.context.facts]):
        return
    for condition in question.tool.conditions:
        if depends_on_erased(condition.text, "condition", question.context.facts):
            yield ("condition", condition.text)
    for rule in policy.rules_in_scope(question):
        if depends_on_erased(rule.test, "rule", question.facts):
            yield _rule_doubt(rule.effect, rule.test)


def _subsets(doubts: list[Doubt]) -> Iterator[tuple[Doubt, ...]]:
    for size in range(len(doubts) + 1):
        yield from combinations(doubts, size)


def _fate(
    question: policy.Question, call: Recorded, doubts: list[Doubt], true: Collection[Doubt]
) -> tuple[Fate, str]:
    """The call's fate and its reason, supposing that of the doubts just those in `true` hold."""
    for doubt, passed in ((_PREDICATES, call.passed_predicates), (_SCHEMA, call.passed_schema)):
        if passed is False or (doubt in doubts and doubt not in true):
            return "refused", ""
    try:
        policy.check_scope(question.caller, question.tool, question.now)
    except RefusalError as refusal:
        return "refused", refusal.message
    verdict = policy.judge(_supposing(question, doubts, true) if doubts else question)
    if verdict.refusal:
        return "denied" if verdict.rule else "refused", verdict.refusal.message
    if verdict.hold:
        return "held", verdict.hold
    return (
        "run",
        f"A rule allows it: {verdict.rule.reason or verdict.rule}" if verdict.rule else "Nothing holds it.",
    )


def _supposing(question: policy.Question, doubts: list[Doubt], true: Collection[Doubt]) -> policy.Question:
    def settled(doubt: Doubt) -> str:
        return str(doubt in true).lower() if doubt in doubts else doubt[1]

    rules = tuple(
        replace(rule, test=settled(_rule_doubt(rule.effect, rule.test)), reason=rule.reason or str(rule))
        for rule in policy.rules_in_scope(question)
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
        each[1] if each in (_PREDICATES, _SCHEMA) else f"`{each[1]}` reads an erased value" for each in doubts
    )
    return f"Cannot tell: {'; '.join(dict.fromkeys(causes))}."
