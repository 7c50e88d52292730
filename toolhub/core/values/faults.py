"""Our words for what pydantic finds wrong with a value."""

from collections.abc import Mapping
from typing import Any

from toolhub.core.values.jsonvalues import shorten

_OBJECT = "should be an object"
_NUMBER = "should be a number"
_WHOLE_NUMBER = "should be a whole number (integer)"
_MOMENT = "should be a date and time, such as 2030-01-31T09:00Z"
_ABOUT_THE_FIELD = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "unexpected_keyword_argument": "is not a known field",
}
# By pydantic's type of error. The names in braces are those of its context.
_ABOUT_THE_VALUE = {
    "model_type": _OBJECT,
    "model_attributes_type": _OBJECT,
    "dataclass_type": _OBJECT,
    "dict_type": _OBJECT,
    "float_type": _NUMBER,
    "float_parsing": _NUMBER,
    "finite_number": _NUMBER,
    "int_type": _WHOLE_NUMBER,
    "int_parsing": _WHOLE_NUMBER,
    "int_from_float": _WHOLE_NUMBER,
    "int_parsing_size": "is too large a number",
    "bool_parsing": "should be true or false",
    "string_type": "should be text",
    "string_unicode": "holds a character that cannot be stored",
    "tuple_type": "should be a list",
    "set_type": "should be a list",
    "frozen_set_type": "should be a list",
    "datetime_type": _MOMENT,
    "datetime_parsing": _MOMENT,
    "datetime_from_date_parsing": _MOMENT,
    "timezone_aware": "should name its time zone, as in 2030-01-31T09:00Z",
    "greater_than": "should be greater than {gt}",
    "greater_than_equal": "should be at least {ge}",
    "less_than": "should be less than {lt}",
    "less_than_equal": "should be at most {le}",
    "too_short": "needs at least {min_length}",
    "too_long": "can hold at most {max_length}",
    "string_too_short": "needs at least {min_length} characters",
    "string_too_long": "can hold at most {max_length} characters",
}


def wording(fault: Mapping[str, Any], *, with_value: bool) -> str:
    """What follows the field's name."""
    kind, context = fault["type"], fault.get("ctx", {})
    if kind in _ABOUT_THE_FIELD:
        return _ABOUT_THE_FIELD[kind]
    if context.get("min_length") == 1:
        return "cannot be empty"
    if kind in _ABOUT_THE_VALUE:
        text = _ABOUT_THE_VALUE[kind].format_map({name: _plain(value) for name, value in context.items()})
    else:
        text = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not with_value:
        return text
    if fault["input"] in (None, ""):
        return f"{text}, but is empty"
    return f"{text} (got {shorten(repr(fault['input']), 60)})"


def _plain(value: Any) -> str:
    is_long = isinstance(value, int | float) and abs(value) >= 10_000
    return (f"{value:,}" if is_long else str(value)).removesuffix(".0")
