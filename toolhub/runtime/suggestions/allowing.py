"""Allow what people always approve: for that caller alone, and within the values that they saw."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from toolhub.core import expressions
from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.hooks.tools import remarks_of
from toolhub.core.policy.callers import with_kind
from toolhub.core.policy.rules import Effect
from toolhub.core.secrets.masking import MASK, holds_mask, mask
from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.sentence import Clause, Sentence
from toolhub.core.sentences.subjects import Subject
from toolhub.core.sentences.words import subject_in_words
from toolhub.core.sentences.writing import as_cel
from toolhub.core.suggestions.bounds import Bounds, bounds_of, one_of
from toolhub.core.suggestions.suggestion import APPROVALS_TO_ALLOW, Kind, Suggestion, new_id
from toolhub.core.text.lists import counted
from toolhub.runtime.suggestions.judging import Judge
from toolhub.runtime.suggestions.survey import Survey
from toolhub.store.models.calls import moment_of
from toolhub.store.queries.decided import Decided, DecidedCall, ever_denied, last_waivers, latest_approved

# A rule keeps to the values of the latest approved calls. Where there are many rules, each gets fewer.
_READ_IN_ALL, _LEAST_READ, _MOST_READ = 5_000, 30, 200
_USER, _CUSTOM_USER = Subject("user"), Subject("custom", ("user",))


class _Example(NamedTuple):
    call: DecidedCall
    arguments: dict[str, Any]  # as a rule sees them
    custom_user: str | None


def allowing(survey: Survey) -> Iterator[Suggestion]:
    """The rule names a caller who was never denied this tool, so it can pass no call that was denied."""
    spotless = [each for each in survey.decided if _is_spotless(survey, each)]
    denied = ever_denied({each.tool for each in spotless})
    # Whoever wrote a waiver for this very caller has weighed the approvals until then.
    waived = last_waivers()
    # Of the whole hub, so that every reader, and the check under the lock, get the same rule.
    often_approved = sum(each.approved >= APPROVALS_TO_ALLOW for each in survey.all_decided)
    most = min(max(_READ_IN_ALL // (often_approved or 1), _LEAST_READ), _MOST_READ)
    for each in spotless:
        if (each.tool, each.caller_id) in denied:
            continue
        calls = latest_approved(each.tool, each.caller_id, most, waived.get((each.tool, each.caller_id)))
        judge = Judge.of(survey, each.tool, each.caller_id, calls)
        if (
            judge
            and (each.tool, judge.caller.name) not in denied
            and (found := _suggestion(judge, each, calls))
        ):
            yield found


def _is_spotless(survey: Survey, decided: Decided) -> bool:
    tool = survey.tools[decided.tool]
    can_be_waived = tool.settings.requires_approval and not tool.sign_offs
    return can_be_waived and decided.approved >= APPROVALS_TO_ALLOW and not (decided.denied or decided.edited)


def _suggestion(judge: Judge, decided: Decided, calls: list[DecidedCall]) -> Suggestion | None:
    examples = _examples(judge, calls)
    if len(examples) < APPROVALS_TO_ALLOW or _shows_a_secret(judge, examples):
        return None
    while not (written := _written(judge, examples)):
        if len(examples) == APPROVALS_TO_ALLOW:
            return None
        del examples[max(len(examples) // 2, APPROVALS_TO_ALLOW) :]  # the latest may fit in a rule
    test, bounds = written
    tool, caller = judge.tool, judge.caller
    summary = f"People approved all {counted(decided.approved, 'call')}, and never denied or edited one."
    if len(examples) < decided.approved:
        summary += f" The rule keeps to the values of {len(examples):,} of them."
    return Suggestion(
        id=new_id(Kind.ALLOW, tool.name, caller_id=caller.id, change=test),
        kind=Kind.ALLOW,
        title=f"Let {with_kind(caller.name, caller.id)} call {tool.name} unasked, within the values seen",
        tool=tool.name,
        namespace=tool.namespace,
        evidence={
            "summary": summary,
            "caller": caller.name,
            "caller_id": caller.id,
            "approved": decided.approved,
            "denied": 0,
            "edited": 0,
            "examples": len(examples),
            "last_at": moment_of(examples[0].call.id),
            "repeats_only": [subject_in_words(each) for each in bounds.unrepeated],
        },
        rule={
            "effect": Effect.ALLOW,
            "tool": tool.name,
            "caller": caller.id,  # a name could be another's later
            "test": test,
            "reason": f"People approved {len(examples):,} such calls of {caller.name}, and denied none.",
        },
    )


def _written(judge: Judge, examples: list[_Example]) -> tuple[str, Bounds] | None:
    """The rule's test, if one can hold their values."""
    if not (bounds := bounds_of([each.arguments for each in examples], _remarks(judge))):
        return None
    try:
        test = as_cel(Sentence((*bounds.clauses, *_users(examples))))
        expressions.compiled(test, "rule")
    except (InvalidInputError, TooLargeError):
        return None
    return test, bounds


def _remarks(judge: Judge) -> tuple[str, ...]:
    tool = judge.tool
    return remarks_of(tool.name.removeprefix(f"{tool.app}__")) if judge.survey.is_undescribed(tool) else ()


def _examples(judge: Judge, calls: list[DecidedCall]) -> list[_Example]:
    """Those that a waiver would let through today, and whose every value is on record."""
    rules = judge.survey.rule_ids
    examples = []
    for call in calls:
        if call.rule_id in rules or MASK in call.arguments or not _is_for_a_known_user(judge, call):
            continue
        arguments, custom_user = judge.arguments_of(call), _custom_user(call)
        if _may_be_named(judge, custom_user) and not judge.rule_for(call, arguments):
            examples.append(_Example(call, arguments, None if custom_user is None else str(custom_user)))
    # One sentence cannot say "for ann, or for nobody".
    named = [each for each in examples if each.call.user.name]
    return named if 2 * len(named) > len(examples) else [each for each in examples if not each.call.user.name]


def _is_for_a_known_user(judge: Judge, call: DecidedCall) -> bool:
    """No rule can waive anything on an untrusted key's word, and a key's owner may have changed."""
    return call.user.id == judge.caller.person_id and (judge.caller.trusted or not call.user.is_stated)


def _custom_user(call: DecidedCall) -> Any:
    """Programs may tell their users apart by `custom.user`, in place of `user`."""
    if not (call.context and '"user"' in call.context):
        return None
    custom = json.loads(call.context).get("custom", {})
    return (MASK if custom["user"] is None else custom["user"]) if "user" in custom else None


def _may_be_named(judge: Judge, custom_user: Any) -> bool:
    attributes = judge.caller.attributes
    if ("user" in attributes or not judge.caller.trusted) and custom_user != attributes.get("user"):
        return False  # the key's own attribute has changed since
    return custom_user is None or (type(custom_user) in (str, int) and not holds_mask(custom_user))


def _shows_a_secret(judge: Judge, examples: list[_Example]) -> bool:
    """No record has erased a default, nor a field that was called sensitive only later."""
    settings = judge.tool.settings
    values = judge.survey.completer(judge.tool).defaults + [
        each.arguments for each in examples if settings.sensitive
    ]
    return bool(mask(values, settings.sensitive, None, settings.not_sensitive) != values)


def _users(examples: list[_Example]) -> Iterator[Clause]:
    names = sorted({each.call.user.name for each in examples})
    yield Clause(_USER, Operator.MISSING) if names == [""] else one_of(_USER, names)
    custom = {each.custom_user for each in examples}
    if named := sorted(each for each in custom if each is not None):
        yield one_of(_CUSTOM_USER, named, or_missing=None in custom)
    else:
        yield Clause(_CUSTOM_USER, Operator.MISSING)
