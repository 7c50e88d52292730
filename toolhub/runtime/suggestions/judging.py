"""Asking today's rules about the calls of one tool that one caller made."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from toolhub.core import expressions, limits
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.rules import Rule, deciding_rule
from toolhub.core.policy.users import NO_USER, CallUser
from toolhub.core.schemas.schema import ANY_ARGUMENTS
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.gates.question import Question
from toolhub.runtime.suggestions.survey import Survey
from toolhub.store.queries.decided import DecidedCall


@dataclass
class Judge:
    survey: Survey
    tool: Governed
    caller: Caller
    _settings: dict[object, tuple[Question, Rule | None]] = field(default_factory=dict)

    @classmethod
    def of(cls, survey: Survey, tool: str, caller_id: str, calls: list[DecidedCall]) -> Self | None:
        """None if the caller can call the tool no more, or if the reader may not see these calls."""
        if not calls or len(caller_id) > limits.ID_LENGTH:
            return None
        governed, caller = survey.tools[tool], survey.catalog.caller(caller_id, calls[0].caller)
        may_call = caller.may(Permission.CALL) and caller.reaches(governed.namespace)
        is_visible = all(map(survey.reader.reaches, {call.namespace for call in calls}))
        return (
            cls(survey, governed, replace(caller, switched_off=""))  # it may be on again tomorrow
            if may_call and is_visible and not caller.has_expired(survey.now)
            else None
        )

    @cached_property
    def rules(self) -> list[Rule]:
        """Those that may decide such a call in a new run."""
        return self._question().rules_in_force()

    def arguments_of(self, call: DecidedCall) -> dict[str, Any]:
        """As a rule would see them today."""
        return self.survey.completer(self.tool).completed(json.loads(call.arguments))

    def rule_for(self, call: DecidedCall, arguments: dict[str, Any]) -> Rule | None:
        """The one that would decide it, if it were made again."""
        if not self.rules:
            return None
        question, blind_match = self._setting(call.context, call.user)
        if not self._readers:
            return blind_match
        facts = expressions.to_cel(arguments)
        matching = [rule for rule in self._readers if question.matches(rule, args=facts)]
        return deciding_rule([*matching, *filter(None, [blind_match])], bool) if matching else blind_match

    @cached_property
    def _readers(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.reads("args")]

    def _setting(self, context: str | None, user: CallUser) -> tuple[Question, Rule | None]:
        """What many calls share: their question, and the rule that matches whatever the arguments are."""
        if (context, user) not in self._settings:
            question = self._question(context, user)
            question.schema = ANY_ARGUMENTS  # each call brings its arguments, with their defaults
            blind = (rule for rule in self.rules if not rule.reads("args"))
            self._settings[context, user] = question, deciding_rule(blind, question.matches)
        return self._settings[context, user]

    def _question(self, context: str | None = None, user: CallUser = NO_USER) -> Question:
        return Question(
            catalog=self.survey.catalog,
            caller=self.caller,
            tool=self.tool,
            context=self.caller.vouched(SelectionContext(**json.loads(context)) if context else None),
            arguments={},
            now=self.survey.now,
            user=user,
        )
