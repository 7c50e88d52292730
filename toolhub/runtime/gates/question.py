"""What every gate is asked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from toolhub.core import expressions
from toolhub.core.errors import RefusalError
from toolhub.core.policy.ambiguity import ambiguity
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.earlier import Started, as_earlier, deciding_tool
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.meters import Meters, meters_for
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.policy.sign_offs import SignOff, strictest
from toolhub.core.policy.users import NO_USER, CallUser
from toolhub.core.schemas.schema import Schema, declared_schema
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.toolsets import Toolset
from toolhub.store.models import Call


@dataclass(kw_only=True)
class Question:
    """May this caller make this call now?"""

    catalog: Catalog
    caller: Caller  # with the rights that `catalog` gives it
    tool: Governed  # `tool.tool` is the code, where this process has it
    context: SelectionContext  # after `Caller.vouched`
    arguments: dict[str, Any]  # as the tool would get them, secrets included
    now: datetime
    run_id: str | None = None
    budget_id: str | None = None
    user: CallUser = NO_USER
    find_started: Callable[[], Started] = dict  # asked only for a rule that reads `earlier`

    has_arguments: bool = True  # Why? can be asked without any
    may_run_check: bool = True  # a reader's question runs none of the tool's code on the reader's arguments
    toolset: Toolset | None = None  # where the call would run; None if that may be another process
    app: str = ""  # the one that asks to run it
    unreadable: RefusalError | None = None  # why the request could not be read
    definition_changed: bool = False  # since the call was held
    find_earlier_call: Callable[[], Call | None] | None = None  # given under the lock
    require_room: Callable[[], None] | None = None  # raises unless the disk has room for its row

    # What the gates have found so far.
    rule: Rule | None = None
    starts_now: bool = True  # False once a gate has held the call

    @cached_property
    def schema(self) -> Schema:
        if self.tool.tool:
            return self.tool.tool.argument_schema
        entry = self.catalog.tools.get(self.tool.name)
        return declared_schema(entry.declaration if entry else None)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The variables of a rule's test."""
        # A tool that applies its own defaults acts on them all the same.
        arguments = self.arguments if self.schema.fill_defaults else self.schema.completed(self.arguments)
        person = self.catalog.people.get(self.user.id or "")
        return self.context.facts | {
            "args": expressions.to_cel(arguments),
            "tool": self.tool.name,
            "user": self.user.name,
            "access": self.tool.access,
            "tags": list(self.tool.tags),
            "earlier": as_earlier(self.catalog, self.started),
            "groups": sorted(person.groups) if person else [],
        }

    @cached_property
    def earlier_rules(self) -> list[Rule]:
        return [rule for rule in self.covering_rules() if rule.reads("earlier")]

    @cached_property
    def started(self) -> Started:
        return self.find_started() if self.catalog.remembers_runs and self.earlier_rules else {}

    @property
    def has_read_the_run(self) -> bool:
        return "started" in vars(self) and self.catalog.remembers_runs and bool(self.earlier_rules)

    @cached_property
    def cause(self) -> str:
        """The tool that ran earlier in this run, but for which the deciding rule would not match."""
        rule = self.rule
        if not (rule and rule.reads("earlier")):
            return ""
        return deciding_tool(self.facts["earlier"], lambda earlier: self.matches(rule, earlier=earlier))

    def holds_after(self, started: Started) -> bool:
        """Whether the rules would have said the same, had they known that the run has started these."""
        if started.keys() == self.started.keys():
            return True
        earlier = as_earlier(self.catalog, started)
        agree = (self.matches(rule) == self.matches(rule, earlier=earlier) for rule in self.earlier_rules)
        return all(agree) and self.cause in ("", *started)

    @cached_property
    def sign_offs(self) -> tuple[SignOff, ...]:
        """The tool's, and those of every rule that matches."""
        rules = filter(self.can_test, self._covering(self.catalog.sign_off_rules))
        return strictest([*self.tool.sign_offs, *(rule.sign_off for rule in filter(self.matches, rules))])

    def matches(self, rule: Rule, **supposed: Any) -> bool:
        doubts_user = self.user.is_stated and not self.caller.trusted
        return rule.matches(lambda: self.facts | supposed, doubts_user=doubts_user)

    def covering_rules(self) -> list[Rule]:
        """The rules that are about this tool, caller and run, whatever their tests say."""
        tool = self.tool
        return self._covering(
            self.catalog.deciding_rules.about(tool.name, tool.namespace, tool.settings.namespace)
        )

    def _covering(self, rules: Iterable[Rule]) -> list[Rule]:
        tool = self.tool
        # An agent that moves a tool takes on the new namespace's guards, but not its waivers.
        guarded = (tool.namespace, tool.settings.namespace)
        return [
            rule
            for rule in rules
            if rule.covers(
                tool.name,
                guarded[:1] if rule.effect == Effect.ALLOW else guarded,
                self.caller,
                self.run_id,
                self.now,
            )
        ]

    def rules_in_force(self) -> list[Rule]:
        return [rule for rule in self.covering_rules() if not ambiguity(rule, self.catalog, self.caller)]

    def can_test(self, rule: Rule) -> bool:
        return self.has_arguments or not rule.reads("args")

    def reason_of(self, rule: Rule) -> str:
        """In words for the model or the approver, for a rule that denies or asks."""
        reason, outcome = rule.reason or str(rule), rule.outcome(lambda: self.facts)
        if outcome is True:
            return f"{reason} (after {self._cause_in_words()}, earlier in this run)" if self.cause else reason
        if outcome is False:
            return f"{reason} (only a trusted key's word on its user can lift this)"
        # Any other error may quote an argument, and so a secret.
        if isinstance(outcome, str) and outcome.startswith("the shell line "):
            return f"{reason} ({outcome}, which counts as a match)"
        return f"{reason} (its test gave an error on this call, which counts as a match)"

    def _cause_in_words(self) -> str:
        """Whoever may see this call reads its reason, and may be limited to its namespace."""
        entry = self.catalog.tools.get(self.cause)
        is_beside_it = entry and entry.settings.namespace == self.tool.namespace
        return self.cause if is_beside_it else "a tool of another namespace"

    @cached_property
    def meters(self) -> Meters:
        return meters_for(self.catalog, self.tool, self.caller, self.budget_id)
