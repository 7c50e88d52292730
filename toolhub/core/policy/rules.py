"""Rules that allow, hold or deny a call by its tool, caller and arguments."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from toolhub.core import expressions
from toolhub.core.policy.callers import Caller

MOST_RULES = 1_000


class Effect(StrEnum):
    DENY = "deny"
    ASK = "ask"
    ALLOW = "allow"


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

    def __str__(self) -> str:
        scope = {"": self.tool, "in ": self.namespace, "for ": self.caller, "in run ": self.run_id}
        words = [self.effect, *(lead + value for lead, value in scope.items() if value)]
        return " ".join(words) + (f" when {self.test}" if self.test else "")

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

    def matches(self, facts: Callable[[], Mapping[str, Any]]) -> bool:
        outcome = self.outcome(facts)
        # A test that errors fails closed.
        return outcome if isinstance(outcome, bool) else self.effect != Effect.ALLOW


def deciding_rule(rules: Iterable[Rule], facts: Callable[[], Mapping[str, Any]]) -> Rule | None:
    """The strictest rule that matches: deny beats ask, and ask beats allow."""
    order = list(Effect)
    ranked = sorted(rules, key=lambda rule: order.index(rule.effect))
    return next((rule for rule in ranked if rule.matches(facts)), None)
