"""Deny what people always deny. The rule refuses only calls that would otherwise wait for a person."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from toolhub.core import expressions
from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.policy.callers import Caller, with_kind
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.presets import Preset
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.suggestions.suggestion import DENIALS_TO_DENY, Kind, Suggestion, new_id
from toolhub.core.text.lists import counted
from toolhub.runtime.suggestions.judging import Judge
from toolhub.runtime.suggestions.survey import Survey
from toolhub.store.models.calls import moment_of
from toolhub.store.queries.decided import Decided, DecidedCall, latest_denied
from toolhub.store.queries.suggestions import times_run

_MOST_READ = 2 * DENIALS_TO_DENY


class _Calls(NamedTuple):
    test: str
    words: str


_ALL = _Calls("", ", without asking")


def denying(survey: Survey) -> Iterator[Suggestion]:
    by_tool = defaultdict(list)
    for each in survey.decided:
        by_tool[each.tool].append(each)
        if (
            each.denied >= DENIALS_TO_DENY
            and _none_approved(each)
            and (found := _for_one_caller(survey, each))
        ):
            yield found
    scattered = [tool for tool, callers in by_tool.items() if _only_together(callers)]
    for tool in sorted(set(scattered).difference(times_run(scattered))):
        if found := _for_everyone(survey, survey.tools[tool], by_tool[tool]):
            yield found


def _none_approved(decided: Decided) -> bool:
    return not (decided.approved or decided.edited)


def _only_together(callers: list[Decided]) -> bool:
    counts = [each.denied for each in callers]
    return max(counts) < DENIALS_TO_DENY <= sum(counts) and all(map(_none_approved, callers))


def _for_one_caller(survey: Survey, decided: Decided) -> Suggestion | None:
    calls = latest_denied(decided.tool, decided.caller_id, _MOST_READ)
    if not (judge := Judge.of(survey, decided.tool, decided.caller_id, calls)):
        return None
    rules = [_rule_for(judge, call) for call in calls]
    still_held = [rule for rule in rules if rule is None or rule.effect == Effect.ASK]
    if len(still_held) < DENIALS_TO_DENY or not (waiting := _what_waits(judge, still_held)):
        return None
    if any(rule.effect == Effect.DENY and rule.test == waiting.test for rule in judge.rules):
        return None
    return _suggestion(judge.tool, judge.caller, decided.denied, calls[0], waiting)


def _rule_for(judge: Judge, call: DecidedCall) -> Rule | None:
    """The judge supposes a new run. What held the call for its run's sake would do so again."""
    rule = judge.rule_for(call, judge.arguments_of(call))
    if rule and rule.effect != Effect.ALLOW:
        return rule
    return next((each for each in judge.rules if each.id == call.rule_id and each.reads("earlier")), rule)


def _what_waits(judge: Judge, holders: list[Rule | None]) -> _Calls | None:
    """Calls of this caller that all wait, and among which are enough of those that were denied."""
    tool, asking = (
        judge.tool,
        [rule for rule in judge.rules if rule.effect == Effect.ASK and not rule.expires_at],
    )
    if tool.sign_offs or any(not rule.test for rule in asking):
        return _ALL
    # Those for one run too, which the judge does not see.
    waivers = [rule for rule in _waivers(judge.survey, tool) if rule.caller in ("", *judge.caller.handles)]
    if tool.settings.requires_approval and not waivers:
        return _ALL
    for test, count in Counter(rule.test for rule in holders if rule and rule in asking).most_common(1):
        if count >= DENIALS_TO_DENY:
            return _Calls(test, " where a rule now asks")
    if tool.settings.requires_approval and holders.count(None) >= DENIALS_TO_DENY:
        return _unwaived(waivers)
    return None


def _unwaived(waivers: list[Rule]) -> _Calls | None:
    """A test that errors matches `deny` and never `allow`, so this is exact. A doubted user is not so."""
    if any(not rule.test or rule.reads("user") for rule in waivers):
        return None
    test = " && ".join(f"!({rule.test})" for rule in waivers)
    try:
        expressions.compiled(test, "rule")
    except (InvalidInputError, TooLargeError):
        return None
    return _Calls(test, " where no rule now allows it")


def _waivers(survey: Survey, tool: Governed) -> list[Rule]:
    rules = survey.catalog.deciding_rules.about(tool.name, tool.namespace)
    return [rule for rule in rules if rule.effect == Effect.ALLOW and not rule.has_expired(survey.now)]


def _for_everyone(survey: Survey, tool: Governed, callers: list[Decided]) -> Suggestion | None:
    """The tool has never run for anyone."""
    if survey.preset(tool) != Preset.ASK or _waivers(survey, tool):
        return None
    calls = [call for each in callers for call in latest_denied(tool.name, each.caller_id, _MOST_READ)]
    if len(calls) < DENIALS_TO_DENY or not all(survey.reader.reaches(call.namespace) for call in calls):
        return None
    return _suggestion(tool, None, len(calls), max(calls))


def _suggestion(
    tool: Governed, caller: Caller | None, denied: int, last: DecidedCall, calls: _Calls = _ALL
) -> Suggestion:
    who = with_kind(caller.name, caller.id) if caller else "everyone"
    caller_id = caller.id if caller else ""
    return Suggestion(
        id=new_id(Kind.DENY, tool.name, caller_id=caller_id, change=calls.test),
        kind=Kind.DENY,
        title=f"Refuse {tool.name} to {who}{calls.words}",
        tool=tool.name,
        namespace=tool.namespace,
        evidence={
            "summary": f"People denied all {counted(denied, 'call')} that they were asked about.",
            "caller": caller and caller.name,
            "caller_id": caller and caller.id,
            "approved": 0,
            "denied": denied,
            "last_at": moment_of(last.id),
        },
        rule={
            "effect": Effect.DENY,
            "tool": tool.name,
            "caller": caller_id,
            "test": calls.test,
            "reason": "People have always denied such calls.",
        },
    )
