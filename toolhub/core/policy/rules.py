"""Rules that allow, hold or deny a call by its tool, caller and arguments."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from toolhub.core import expressions
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.sign_offs import SignOff
from toolhub.core.redaction.kinds import Kind, hidden_in_words
from toolhub.core.sentences.words import in_words

MOST_RULES = 1_000
_A_STRANGER = "(unverified)"  # not empty, so that a rule may still demand that some user is named


class Effect(StrEnum):
    DENY = "deny"
    ASK = "ask"
    ALLOW = "allow"
    REDACT = "redact"  # it decides no call, and rewrites what the call returns


@dataclass(frozen=True)
class Rule:
    """An empty `tool`, `namespace`, `caller`, `run_id` or `test` matches everything."""

    effect: Effect
    id: int | None = None
    tool: str = ""
    namespace: str = ""
    caller: str = ""  # a name, a kind and a name such as `person:ann`, or an id
    run_id: str = ""
    test: str = ""
    reason: str = ""
    expires_at: datetime | None = None
    approvers: Sequence[str] = ()
    approvals: int = 1
    hide: Sequence[Kind] = ()
    fields: Sequence[str] = ()

    def __str__(self) -> str:
        scope = {"": self.tool, "in ": self.namespace, "for ": self.caller, "in run ": self.run_id}
        words = [self.effect, *(lead + value for lead, value in scope.items() if value)]
        when = f" when {in_words(self.test)}" if self.test else ""
        hidden = f": {hidden_in_words(self.hide, self.fields)}" if self.effect == Effect.REDACT else ""
        return " ".join(words) + hidden + when + (f" (sign-off by {self.sign_off})" if self.sign_off else "")

    @cached_property
    def sign_off(self) -> SignOff:
        return SignOff(tuple(self.approvers), self.approvals)

    @property
    def fault(self) -> str:
        """Why its parts do not go together, or nothing."""
        if self.sign_off and self.effect != Effect.ASK:
            return f"'approvers' and 'approvals' go with the effect ask, not {self.effect}"
        hides = self.hide or self.fields
        if self.effect != Effect.REDACT:
            return f"'hide' and 'fields' go with the effect redact, not {self.effect}" if hides else ""
        if self.test:
            return "redact takes no 'test', since it covers every result of its tools"
        return "" if hides else "redact needs something to hide, in 'hide' or in 'fields'"

    def reads(self, variable: str) -> bool:
        return variable in expressions.names_in(self.test)

    def reaches_as_far_as(self, other: "Rule") -> bool:
        """It certainly matches every call that the other does, and for as long."""
        lasts = self.expires_at is None or (
            other.expires_at is not None and self.expires_at >= other.expires_at
        )
        fields = ("tool", "namespace", "caller", "run_id", "test")
        return lasts and all(getattr(self, name) in ("", getattr(other, name)) for name in fields)

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and now >= self.expires_at

    def covers(
        self, tool: str, namespaces: Collection[str], caller: Caller, run_id: str | None, now: datetime
    ) -> bool:
        return (
            self.tool in ("", tool)
            and (not self.namespace or self.namespace in namespaces)
            and (not self.caller or self.caller in caller.handles)
            and self.run_id in ("", run_id)
            and not self.has_expired(now)
        )

    def outcome(self, facts: Callable[[], Mapping[str, Any]]) -> bool | str:
        return expressions.evaluate(self.test, "rule", facts()) if self.test else True

    def matches(self, facts: Callable[[], Mapping[str, Any]], *, doubts_user: bool = False) -> bool:
        """With `doubts_user`, naming a user gets a caller no further than it would get without that name."""
        outcome = self.outcome(facts)
        # A test that errors fails closed.
        matches = outcome if isinstance(outcome, bool) else self.effect != Effect.ALLOW
        if doubts_user and matches == (self.effect == Effect.ALLOW) and "user" in self.test:
            return self.matches(lambda: {**facts(), "user": "" if matches else _A_STRANGER})
        return matches


def deciding_rule(rules: Iterable[Rule], matches: Callable[[Rule], bool]) -> Rule | None:
    """The strictest rule that matches: deny beats a sign-off, which beats ask, which beats allow."""
    order = list(Effect)
    ranked = sorted(rules, key=lambda rule: (order.index(rule.effect), not rule.sign_off))
    return next(filter(matches, ranked), None)
