"""What a clause can say of its subject: the words, the values that follow them, and the CEL."""

from enum import Enum
from typing import Literal

# "value" is a text, a number, true or false; "range" is two numbers.
Takes = Literal["nothing", "number", "range", "value", "values", "text", "texts"]


class Operator(Enum):
    """In its CEL, `x` is the subject, `a` and `b` are the first two values, and `all` lists every value."""

    ABOVE = "is above", "number", "{x} > {a}"
    AT_LEAST = "is at least", "number", "{x} >= {a}"
    BELOW = "is below", "number", "{x} < {a}"
    AT_MOST = "is at most", "number", "{x} <= {a}"
    BETWEEN = "is between", "range", "{x} >= {a} && {x} <= {b}"

    IS = "is", "value", "{x} == {a}"
    IS_NOT = "is not", "value", "{x} != {a}"
    ONE_OF = "is one of", "values", "{x} in {all}"
    NONE_OF = "is none of", "values", "!({x} in {all})"

    CONTAINS = "contains", "text", "{x}.contains({a})"
    CONTAINS_ANY_CASE = "contains, in any case,", "text", "{x}.lowerAscii().contains({a}.lowerAscii())"
    NOT_CONTAINS = "does not contain", "text", "!{x}.contains({a})"
    STARTS = "starts with", "text", "{x}.startsWith({a})"
    NOT_STARTS = "does not start with", "text", "!{x}.startsWith({a})"
    ENDS = "ends with", "text", "{x}.endsWith({a})"
    NOT_ENDS = "does not end with", "text", "!{x}.endsWith({a})"
    INSIDE = "is inside the folder", "text", "within({x}, {a})"
    OUTSIDE = "is outside the folder", "text", "!within({x}, {a})"

    TRUE = "is true", "nothing", "{x}"
    FALSE = "is false", "nothing", "!{x}"
    ONLY_FIELDS = "has no other fields than", "texts", "{x}.all(name, name in {all})"
    HAS_FIELDS = "has the fields", "texts", "{all}.all(name, name in {x})"
    NO_NULL_IN = "has no null in", "texts", "{all}.all(name, !(name in {x}) || {x}[name] != null)"
    NO_EMPTY_LIST_IN = "has no empty list in", "texts", "{all}.all(name, !(name in {x}) || {x}[name] != [])"
    NO_NULL_ITEMS = "has no null items", "nothing", "{x}.all(name, name != null)"
    # An argument's guards say these two. The CEL is for a variable, which is empty when it is missing.
    GIVEN = "is given", "nothing", '{x} != ""'
    MISSING = "is missing", "nothing", '{x} == ""'

    INCLUDE = "include", "text", "{a} in {x}"
    NOT_INCLUDE = "do not include", "text", "!({a} in {x})"
    INCLUDE_ONE_OF = "include one of", "texts", "{x}.exists(each, each in {all})"
    INCLUDE_NONE_OF = "include none of", "texts", "!{x}.exists(each, each in {all})"

    USED_TAG = "the caller used a tool tagged", "text", "{x}.exists(e, {a} in e.tags)"
    USED_TOOL = "the caller used one of", "texts", "{x}.exists(e, e.tool in {all})"
    USED_ACCESS = "the caller used a tool whose access is", "text", "{x}.exists(e, e.access == {a})"
    NOT_USED_TAG = "the caller used no tool tagged", "text", "!{x}.exists(e, {a} in e.tags)"
    NOT_USED_TOOL = "the caller used none of", "texts", "!{x}.exists(e, e.tool in {all})"
    NOT_USED_ACCESS = "the caller used no tool whose access is", "text", "!{x}.exists(e, e.access == {a})"

    def __init__(self, words: str, takes: Takes, cel: str) -> None:
        self.words = words
        self.takes = takes
        self.cel = cel


def _from(first: Operator, last: Operator) -> tuple[Operator, ...]:
    every = list(Operator)
    return tuple(every[every.index(first) : every.index(last) + 1])


ORDER = _from(Operator.ABOVE, Operator.BETWEEN)
EQUALITY = _from(Operator.IS, Operator.NONE_OF)
WORDING = _from(Operator.CONTAINS, Operator.NOT_ENDS)
FOLDERS = (Operator.INSIDE, Operator.OUTSIDE)
TRUTH = (Operator.TRUE, Operator.FALSE)
SHAPE = _from(Operator.ONLY_FIELDS, Operator.NO_EMPTY_LIST_IN)
PRESENCE = (Operator.GIVEN, Operator.MISSING)
MEMBERSHIP = _from(Operator.INCLUDE, Operator.INCLUDE_NONE_OF)
USE = _from(Operator.USED_TAG, Operator.NOT_USED_ACCESS)
