"""The gates that need no database: the pipeline, "Why?" and what-if all ask these."""

import inspect
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from toolhub.core import expressions
from toolhub.core.errors import (
    ConditionFailedError,
    DisabledError,
    ForbiddenError,
    InvalidArgumentsError,
    RefusalError,
    ToolhubError,
)
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.rules import Effect, Rule, deciding_rule
from toolhub.core.schemas.schema import Schema, declared_schema
from toolhub.core.tools.conditions import SelectionContext, first_objection
from toolhub.core.tools.signatures import Signature


@dataclass(frozen=True)
class Question:
    """May this caller make this call now? `context` has been through `Caller.vouched`."""

    catalog: Catalog
    tool: Governed
    caller: Caller
    context: SelectionContext
    arguments: dict[str, Any]
    run_id: str | None
    now: datetime

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The variables of a rule's test."""
        # A tool that applies its own defaults acts on them all the same.
        arguments = self.arguments if self.schema.fill_defaults else self.schema.completed(self.arguments)
        return self.context.facts | {"args": expressions.to_cel(arguments), "tool": self.tool.name}

    @cached_property
    def schema(self) -> Schema:
        if self.tool.tool:
            return self.tool.tool.argument_schema
        entry = self.catalog.tools.get(self.tool.name)
        return declared_schema(entry.declaration if entry else None)


@dataclass(frozen=True)
class Verdict:
    refusal: ToolhubError | None = None
    hold: str = ""  # why the call must wait for approval
    rule: Rule | None = None


def judge(question: Question) -> Verdict:
    """Ask each gate in turn, after the caller's scope. A gate that breaks refuses."""
    try:
        check_switches(question)
        check_conditions(question)
        check_arguments(question)
    except RefusalError as refusal:
        return Verdict(refusal)
    return apply_rules(question)


def check_caller(caller: Caller, now: datetime) -> None:
    if caller.has_expired(now):
        raise ForbiddenError(f"The key {caller.name!r} has expired.")
    caller.require(Permission.CALL)


def check_scope(caller: Caller, tool: Governed, now: datetime) -> None:
    check_caller(caller, now)
    caller.require_over(Permission.CALL, tool.namespace)


def check_switches(question: Question) -> None:
    if pause := question.catalog.pause:
        reason = f": {pause.reason}" if pause.reason else "."
        raise DisabledError(f"All tools were paused by {pause.by}{reason}")
    if off := question.tool.off(question.now):
        ends = off.switch.reverts_at(question.now) if off.switch.fallback is not False else None
        wait = (ends - question.now).total_seconds() if ends else None
        raise DisabledError(f"Tool {question.tool.name!r} is off: {off}.", retry_after=wait)


def check_conditions(question: Question) -> None:
    if objection := first_objection(question.tool.conditions, question.context):
        raise ConditionFailedError(f"Tool {question.tool.name!r} is not available here: {objection}.")


def check_arguments(question: Question) -> None:
    tool = question.tool.tool
    if tool is None:
        return
    try:
        tool.argument_schema.validate(question.arguments)
        if isinstance(tool.execute, Signature):
            tool.execute.convert(question.arguments)
        if tool.check:
            _heed(tool.check(question.arguments))
    except RefusalError:
        raise
    except ValueError as error:
        raise InvalidArgumentsError(str(error)) from error
    except (Exception, SystemExit) as error:
        raise InvalidArgumentsError(f"The arguments could not be checked: {error!r}") from error


def _heed(answer: object) -> None:
    """A check refuses by raising. One that was written another way must not pass for a yes."""
    if inspect.iscoroutine(answer):
        answer.close()
        raise TypeError("a check must not be async")
    if answer is False:
        raise ValueError("The tool's check refused these arguments.")


def rules_in_scope(question: Question) -> list[Rule]:
    tool = question.tool
    # An agent that moves a tool takes on the new namespace's guards, but not its waivers.
    guarded = (tool.namespace, tool.settings.namespace)
    return [
        rule
        for rule in question.catalog.rules
        if rule.covers(
            tool.name,
            guarded[:1] if rule.effect == Effect.ALLOW else guarded,
            question.caller,
            question.run_id,
            question.now,
        )
    ]


def apply_rules(question: Question) -> Verdict:
    rule = deciding_rule(rules_in_scope(question), lambda: question.facts)
    if rule is None:
        return Verdict(
            hold="This tool requires approval." if question.tool.settings.requires_approval else ""
        )
    reason = rule.reason or str(rule)
    if rule.effect != Effect.ALLOW and rule.outcome(lambda: question.facts) is not True:
        reason += " (its test gave an error on this call, which counts as a match)"
    if rule.effect == Effect.DENY:
        return Verdict(ForbiddenError(f"A rule denies this call: {reason}"), rule=rule)
    return Verdict(hold=f"A rule asks for approval: {reason}" if rule.effect == Effect.ASK else "", rule=rule)
