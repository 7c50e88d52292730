"""Asking today's rules about the calls of one tool that one caller made."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from toolhub.core import limits
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.rules import Rule, deciding_rule
from toolhub.core.policy.users import NO_USER, CallUser
from toolhub.core.schemas.schema import Schema
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.gates.question import Question
from toolhub.runtime.suggestions.survey import Survey
from toolhub.store.queries.decided import DecidedCall


@dataclass
class Judge:
    survey: Survey
    tool: Governed
    caller: Caller
    _known: dict[object, Rule | None] = field(default_factory=dict)

    @classmethod
    def of(cls, survey: Survey, tool: str, caller_id: str, calls: list[DecidedCall]) -> Self | None:
        """None if the caller can call the tool no more, or if the reader may not see these calls."""
        if not calls or len(caller_id) > limits.ID_LENGTH:
            return None
        governed, caller = survey.tools[tool], survey.catalog.caller(caller_id, calls[0].caller)
        may_call = caller.may(Permission.CALL) and caller.reaches(governed.namespace)
        is_visible = all(map(survey.reader.reaches, {call.namespace for call in calls}))
        return (
            cls(survey, governed, caller)
            if may_call and is_visible and not caller.has_expired(survey.now)
            else None
        )

    @cached_property
    def rules(self) -> list[Rule]:
        """Those that may decide such a call in a new run."""
        return self.question().rules_in_force()

    @cached_property
    def schema(self) -> Schema:
        return self.question().schema

    def rule_for(self, call: DecidedCall) -> Rule | None:
        """The one that would decide it, if it were made again."""
        if not self.rules:
            return None
        facts = (call.arguments if self._reads_arguments else "{}", call.context, call.user)
        if facts not in self._known:
            self._known[facts] = deciding_rule(self.rules, self.question(*facts).matches)
        return self._known[facts]

    def question(
        self, arguments: str = "{}", context: str | None = None, user: CallUser = NO_USER
    ) -> Question:
        return Question(
            catalog=self.survey.catalog,
            caller=self.caller,
            tool=self.tool,
            context=self.caller.vouched(SelectionContext(**json.loads(context)) if context else None),
            arguments=json.loads(arguments),
            now=self.survey.now,
            user=user,
        )

    @cached_property
    def _reads_arguments(self) -> bool:
        return any(rule.reads("args") for rule in self.rules)
