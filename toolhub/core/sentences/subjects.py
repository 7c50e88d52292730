"""What a clause can be about."""

from dataclasses import dataclass
from enum import Enum

from toolhub.core.errors import InvalidInputError
from toolhub.core.sentences import operators
from toolhub.core.sentences.operators import Operator
from toolhub.core.values.jsonvalues import storable

MOST_STEPS = 8
MOST_LISTS = 3  # CEL limits how deeply an expression nests


class Items(Enum):
    """A step into a list."""

    ANY = "any"
    EVERY = "every"


Step = str | Items

_NAME = (*operators.EQUALITY, *operators.WORDING)
_TEXT = (*_NAME, *operators.PRESENCE)
_SEARCH = (Operator.CONTAINS, Operator.CONTAINS_ANY_CASE, Operator.STARTS, Operator.ENDS)
_VALUE = (
    *_TEXT,
    *operators.ORDER,
    *operators.FOLDERS,
    *operators.TRUTH,
    *operators.SHAPE,
    Operator.NO_NULL_ITEMS,
)

# Each is a variable of CEL's, but for `texts`.
ROOTS: dict[str, tuple[str, tuple[Operator, ...]]] = {
    "args": ("the call", _VALUE),
    "texts": ("any text in the arguments", (*_SEARCH, Operator.IS, Operator.ONE_OF)),
    "user": ("the user", _TEXT),
    "groups": ("the user's groups", operators.MEMBERSHIP),
    "caller": ("the caller's name", _NAME),
    "custom": ("the key's attribute", (*_TEXT, *operators.ORDER)),
    "tool": ("the tool's name", _NAME),
    "access": ("the tool's access", (Operator.IS, Operator.IS_NOT)),
    "tags": ("the tool's tags", operators.MEMBERSHIP),
    "earlier": ("earlier in this run", operators.USE),
    "mode": ("the mode", _TEXT),
    "current_task": ("the current task", _TEXT),
    "input": ("the input", _TEXT),
    "recent_tools": ("the recent tools", operators.MEMBERSHIP),
}


@dataclass(frozen=True)
class Subject:
    """`args` takes a path of any length, `custom` one name, and the others none."""

    root: str
    path: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        if self.root not in ROOTS:
            raise InvalidInputError(f"A clause cannot be about {self.root[:60]!r}.")
        lists = sum(isinstance(step, Items) for step in self.path)
        if len(self.path) > MOST_STEPS or lists > MOST_LISTS:
            raise InvalidInputError("That argument lies too deep for a sentence. Write the test in CEL.")
        if self.root != "args" and len(self.path) != (self.root == "custom"):
            raise InvalidInputError("Only an argument has a path, and an attribute has one name.")
        if self.path and isinstance(self.path[0], Items):
            raise InvalidInputError("A path starts with a name.")
        if any(isinstance(step, str) and storable(step) != step for step in self.path):
            raise InvalidInputError("That name holds a character that is not text.")

    @property
    def operators(self) -> tuple[Operator, ...]:
        return operators.SHAPE if self.root == "args" and not self.path else ROOTS[self.root][1]


def argument(*path: Step) -> Subject:
    """Such as `argument("lines", Items.EVERY, "price")`. With no path, the arguments as a whole."""
    return Subject("args", path)
