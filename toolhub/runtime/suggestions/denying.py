"""Deny what people always deny. The rule refuses only calls that would otherwise wait for a person."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from toolhub.core.policy.callers import Caller, with_kind
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.presets import Preset
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.suggestions.suggestion import DENIALS_TO_DENY, Kind, Suggestion, counted, new_id
from toolhub.runtime.suggestions.judging import Judge
from toolhub.runtime.suggestions.survey import Survey
from toolhub.store.models.calls import moment_of
from toolhub.store.queries.decided import Decided, DecidedCall, latest_denied
from toolhub.store.queries.suggestions import times_run

_MOST_READ = 2 * DENIALS_TO_DENY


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
    rules = [judge.rule_for(call, judge.arguments_of(call)) for call in calls]
    still_held = [rule for rule in rules if rule is None or rule.effect == Effect.ASK]
    if len(still_held) < DENIALS_TO_DENY:
        return None
    if _always_waits(judge):
        return _suggestion(judge.tool, judge.caller, decided.denied, calls[0])
    # Its other calls run freely. Those that one rule holds may still be denied every time.
    for test, count in Counter(rule.test for rule in still_held if rule and _lasts(rule)).most_common(1):
        if count >= DENIALS_TO_DENY:
            return _suggestion(judge.tool, judge.caller, decided.denied, calls[0], test)
    return None


def _lasts(rule: Rule) -> bool:
    return rule.expires_at is None


def _always_waits(judge: Judge) -> bool:
    if judge.tool.sign_offs or any(
        rule.effect == Effect.ASK and not rule.test and _lasts(rule) for rule in judge.rules
    ):
        return True
    waivers = _waivers(judge.survey, judge.tool)
    return judge.tool.settings.requires_approval and not any(
        rule.caller in ("", *judge.caller.handles) for rule in waivers
    )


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
    tool: Governed, caller: Caller | None, denied: int, last: DecidedCall, test: str = ""
) -> Suggestion:
    who = with_kind(caller.name, caller.id) if caller else "everyone"
    caller_id = caller.id if caller else ""
    return Suggestion(
        id=new_id(Kind.DENY, tool.name, caller_id=caller_id, change=test),
        kind=Kind.DENY,
        title=f"Refuse {tool.name} to {who}" + (" where a rule now asks" if test else ", without asking"),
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
            "test": test,
            "reason": "People have always denied such calls.",
        },
    )
