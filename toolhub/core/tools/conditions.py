"""Conditions, and the context that they are asked about."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

from toolhub.core import expressions
from toolhub.core.errors import InvalidInputError

ConditionType = Literal["mode", "context", "custom"]


@dataclass(frozen=True)
class SelectionContext:
    """What the agent is doing now. Toolhub fills in `caller`."""

    input: str | None = None
    mode: str | None = None
    current_task: str | None = None
    recent_tools: Sequence[str] = ()
    token_budget: int | None = None
    custom: Mapping[str, Any] = field(default_factory=dict)
    caller: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.recent_tools, str):
            raise InvalidInputError(
                f"recent_tools is a list of names, such as [{self.recent_tools[:200]!r}]."
            )

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The variables of a CEL expression."""
        return {
            "input": expressions.to_cel(self.input or ""),
            "mode": expressions.to_cel(self.mode or ""),
            "current_task": expressions.to_cel(self.current_task or ""),
            "recent_tools": expressions.to_cel(self.recent_tools),
            "custom": expressions.to_cel(self.custom),
            "caller": self.caller,
        }

    @cached_property
    def bound_facts(self) -> Any:
        return expressions.bound("condition", self.facts)


@dataclass(frozen=True)
class Condition:
    """A test that must give `True` for a tool to be offered or called: a predicate, or CEL text."""

    type: ConditionType
    predicate: Callable[[SelectionContext], object] | str

    def __post_init__(self) -> None:
        if self.type not in get_args(ConditionType):
            raise InvalidInputError(f"A condition's type is mode, context or custom, not {self.type!r}.")
        if isinstance(self.predicate, str):
            expressions.compiled(self.predicate, "condition")
        elif not callable(self.predicate):
            raise InvalidInputError(f"A condition takes a function or CEL text, not {self.predicate!r}.")

    @property
    def text(self) -> str:
        if isinstance(self.predicate, str):
            return self.predicate
        return f"{getattr(self.predicate, '__name__', type(self.predicate).__name__)} (Python)"

    def objection(self, context: SelectionContext) -> str | None:
        """Why this condition says no, or None when it passes."""
        outcome = self._outcome(context)
        if outcome is True:
            return None
        cause = "is false" if outcome is False else f"could not be evaluated: {outcome}"
        return f"the {self.type} condition `{self.text}` {cause}"

    def _outcome(self, context: SelectionContext) -> bool | str:
        if isinstance(self.predicate, str):
            return expressions.evaluate(self.predicate, "condition", context.bound_facts)
        try:
            value = self.predicate(context)
        except (Exception, SystemExit) as error:
            return f"{type(error).__name__}: {error}"
        return value if isinstance(value, bool) else f"it gave a {type(value).__name__}, not True or False"


def first_objection(conditions: Iterable[Condition], context: SelectionContext) -> str | None:
    for condition in conditions:
        if objection := condition.objection(context):
            return objection
    return None
