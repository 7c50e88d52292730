"""A sentence is clauses, of which all or any must hold.

A clause on an argument has three answers. A value that is absent or null, or a list with no items, is
missing: the clause is false, or true with `or_missing`. A value of the wrong type, such as "5000" for a
number, is an error, which matches `deny` and `ask` and never `allow`. Any other value is tested.
"""

import math
from dataclasses import dataclass
from typing import Literal

from toolhub.core.errors import InvalidInputError
from toolhub.core.sentences.operators import PRESENCE, Operator
from toolhub.core.sentences.subjects import Subject
from toolhub.core.values.jsonvalues import storable

Value = str | int | float | bool
Join = Literal["all", "any"]
Kind = Literal["text", "number", "boolean"]

_COUNTS = {"nothing": 0, "number": 1, "range": 2, "value": 1, "text": 1}


def kind_of(value: Value) -> Kind:
    return "text" if isinstance(value, str) else "boolean" if isinstance(value, bool) else "number"


@dataclass(frozen=True)
class Clause:
    """Such as `Clause(argument("amount"), Operator.BETWEEN, (1, 50), or_missing=True)`."""

    subject: Subject
    operator: Operator
    values: tuple[Value, ...] = ()
    or_missing: bool = False

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise InvalidInputError(f"“{self.operator.words.strip(',').capitalize()}” {fault}.")
        if not self.may_be_missing:
            object.__setattr__(self, "or_missing", False)

    @property
    def may_be_missing(self) -> bool:
        return bool(self.subject.path) and self.operator not in PRESENCE

    def _fault(self) -> str:
        takes, values = self.operator.takes, self.values
        if self.operator not in self.subject.operators:
            return "does not go with that subject"
        if takes in _COUNTS and len(values) != _COUNTS[takes]:
            return f"takes {('no value', 'one value', 'two values')[_COUNTS[takes]]}"
        if takes not in _COUNTS and not values and self.operator is not Operator.ONLY_FIELDS:
            return "needs at least one value"
        kinds = set(map(kind_of, values))
        if takes in ("number", "range"):
            if kinds != {"number"}:
                return "needs a number"
        elif kinds - {"text"} and (takes in ("text", "texts") or self.subject.root != "args"):
            return "needs a text"
        if not all(map(_can_be_written, values)):
            return "has a value that no call can hold"
        if "" in values and (takes == "text" or not self.subject.path) and takes != "texts":
            return "needs a text that is not empty"
        if takes == "range" and list(values) != sorted(values):
            return "needs the smaller number first"
        return ""


def _can_be_written(value: Value) -> bool:
    if isinstance(value, str):
        return storable(value) == value
    return abs(value) < 2**63 if isinstance(value, int) else math.isfinite(value)


@dataclass(frozen=True)
class Sentence:
    """With no clauses it always holds."""

    clauses: tuple[Clause, ...] = ()
    join: Join = "all"

    def __post_init__(self) -> None:
        if len(self.clauses) < 2:
            object.__setattr__(self, "join", "all")
