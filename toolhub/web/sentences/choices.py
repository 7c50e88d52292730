"""One entry of a clause's first list: a subject, with the operators and values that suit it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from toolhub.core.errors import InvalidInputError
from toolhub.core.sentences import operators, typed
from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.sentence import Kind, Value
from toolhub.core.sentences.subjects import Items, Subject
from toolhub.core.sentences.words import subject_in_words

_ITEMS = list(Items)
MOST_VALUES = 200

SUITED: dict[str, tuple[Operator, ...]] = {
    "number": (*operators.ORDER, *operators.EQUALITY),
    "text": (*operators.EQUALITY, *operators.WORDING, *operators.FOLDERS),
    "boolean": operators.TRUTH,
    "object": operators.SHAPE,
    "list": (*operators.PRESENCE, Operator.NO_NULL_ITEMS),
}


@dataclass(frozen=True)
class Choice:
    subject: Subject
    kind: Kind | None = "text"  # None where a value of any type will do
    operators: Sequence[Operator] = ()  # unless all the subject's own
    values: Sequence[Value] = ()
    is_closed: bool = False  # no other value can occur
    is_required: bool = False
    hint: str = ""

    def for_the_page(self) -> dict[str, Any]:
        return {
            "field": field_of(self.subject),
            "label": subject_in_words(self.subject),
            "kind": self.kind or "",
            "operators": [each.words for each in self.operators or self.subject.operators],
            "values": [typed.as_typed(each, self.kind) for each in self.values[:MOST_VALUES]],
            "closed": self.is_closed and len(self.values) <= MOST_VALUES,
            "optional": bool(self.subject.path) and not self.is_required,
            "hint": self.hint[:300],
        }


def field_of(subject: Subject) -> str:
    """What the form posts for a subject. An argument's path is JSON, with a number for a step into a list."""
    if subject.root != "args":
        return subject.root
    return json.dumps([_ITEMS.index(step) if isinstance(step, Items) else step for step in subject.path])


def subject_of(field: str, name: str) -> Subject:
    """`name` is typed, for an attribute or for an argument that no schema declares."""
    if field == "custom":
        if not name:
            raise InvalidInputError("Name the attribute, such as role.")
        return Subject(field, (name,))
    if field == "args":
        if not name:
            raise InvalidInputError("Name the argument, such as amount or customer.country.")
        return Subject(field, tuple(name.split(".")))
    if not field.startswith("["):
        return Subject(field)
    try:
        path = [step if isinstance(step, str) else _ITEMS[step] for step in json.loads(field)]
    except (ValueError, TypeError, IndexError, RecursionError):
        raise InvalidInputError("Choose a subject from the list.") from None
    return Subject("args", tuple(path))
