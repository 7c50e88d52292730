"""Each gate's verdict on one call, in the pipeline's order. Here a refusal does not end the asking."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from toolhub.core.errors import (
    BreakerOpenError,
    ConditionFailedError,
    RefusalError,
    ToolhubError,
    UnknownToolError,
)
from toolhub.core.history.status import Status
from toolhub.core.policy import judging as policy
from toolhub.core.policy.judging import Question
from toolhub.core.policy.meters import meters_for
from toolhub.core.policy.rules import Effect
from toolhub.core.tools.breaker import BreakerState
from toolhub.runtime.why.callers import is_remote
from toolhub.store.models import Breaker, Call
from toolhub.store.queries.limits import limit_refusal

_READS_ARGUMENTS = re.compile(r"\bargs\b")


class Gate(BaseModel):
    gate: str
    verdict: Literal["pass", "hold", "refuse", "unknown", "skipped"]
    detail: str
    code: str | None = None  # what a refusal is answered with


def passed(gate: str, detail: str) -> Gate:
    return Gate(gate=gate, verdict="pass", detail=detail)


def refused(gate: str, error: ToolhubError) -> Gate:
    return Gate(gate=gate, verdict="refuse", detail=error.message, code=error.code)


def asked(gate: str, check: Callable[[], None], detail: str) -> Gate:
    try:
        check()
    except RefusalError as refusal:
        return refused(gate, refusal)
    return passed(gate, detail)


def loaded(question: Question) -> Gate:
    entry = question.catalog.tools[question.tool.name]
    if not (entry.loaded or question.tool.tool):
        return refused("loaded", UnknownToolError("No running process provides this tool."))
    if entry.provider:
        return passed("loaded", "The {} {!r} provides it.".format(*entry.provider.split(":", 1)))
    if is_remote(question.caller):
        return refused(
            "loaded", UnknownToolError("This is a script's tool, which only that script can call.")
        )
    return passed("loaded", "A script provides it, and may have switches of its own.")


def scope(question: Question) -> Gate:
    caller, tool = question.caller, question.tool
    detail = f"The caller may call tools in the namespace {tool.namespace!r}."
    return asked("scope", lambda: policy.check_scope(caller, tool, question.now), detail)


def switches(question: Question) -> Gate:
    return asked("switches", lambda: policy.check_switches(question), "The tool and its groups are on.")


def conditions(question: Question) -> Iterator[Gate]:
    for condition in question.tool.conditions:
        if objection := condition.objection(question.context):
            yield refused("conditions", ConditionFailedError(f"T{objection[1:]}."))
        else:
            yield passed("conditions", f"The {condition.type} condition `{condition.text}` is true.")
    elsewhere = [] if question.tool.tool else question.catalog.tools[question.tool.name].predicates
    for text in elsewhere:
        yield Gate(
            gate="conditions", verdict="unknown", detail=f"`{text}` can be asked only where its code is."
        )
    if not (question.tool.conditions or elsewhere):
        yield passed("conditions", "The tool has none.")


def rules_and_approval(question: Question, *, has_arguments: bool) -> tuple[Gate, Gate]:
    covering = policy.rules_in_scope(question)
    open_ended = [] if has_arguments else [each for each in covering if _READS_ARGUMENTS.search(each.test)]
    askable = replace(question.catalog, rules=tuple(each for each in covering if each not in open_ended))
    verdict = policy.apply_rules(replace(question, catalog=askable))
    if verdict.refusal:
        return refused("rules", verdict.refusal), Gate(
            gate="approval", verdict="skipped", detail="A rule denies it first."
        )
    waived = verdict.rule and verdict.rule.effect == Effect.ALLOW and question.tool.settings.requires_approval
    approval = passed("approval", "A rule waives it." if waived else "None is needed.")
    if verdict.hold:
        approval = Gate(gate="approval", verdict="hold", detail=verdict.hold)
    if open_ended:
        detail = "It depends on the arguments: " + "; ".join(f"`{each}`" for each in open_ended) + "."
        if not verdict.hold and any(each.effect == Effect.ASK for each in open_ended):
            approval = Gate(gate="approval", verdict="unknown", detail="A rule may ask for it.")
        return Gate(gate="rules", verdict="unknown", detail=detail), approval
    return passed(
        "rules", f"The rule `{verdict.rule}` matches." if verdict.rule else "No rule matches."
    ), approval


def breaker(question: Question, *, starts_now: bool) -> Gate:
    name, now = question.tool.name, question.now
    state = question.catalog.breaker_state(name, now)
    if state == BreakerState.CLOSED:
        return passed("breaker", "It is closed.")
    if state == BreakerState.OPEN:
        wait = math.ceil((question.catalog.tripped[name].retry_at or 0) - now.timestamp())
        return refused("breaker", BreakerOpenError(f"It is open, and admits a probe in {wait} s."))
    probes = Call.objects.filter(
        id__in=Breaker.objects.filter(tool=name).values("probe"), status=Status.RUNNING
    )
    if starts_now and probes.exists():
        return refused("breaker", BreakerOpenError("It is half-open, and another call is its probe."))
    return passed("breaker", "It is half-open: this call would be its probe.")


def limits(question: Question, budget_id: str | None) -> Gate:
    meters = meters_for(question.catalog, question.tool, question.caller, budget_id)
    if refusal := limit_refusal(meters, question.run_id, question.now):
        return refused("limits", refusal)
    names = [
        *(str(each.rate) for each in meters.rates),
        *(f"budget {each.name!r}" for each in meters.budgets),
    ]
    return passed(
        "limits", f"It fits {' and '.join(names)}." if names else "No rate limit or budget applies."
    )
