"""Python values as the JSON that rules and approvers see."""

import dataclasses
import json
import math
from collections import deque
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

# Past the hub's own limit, so that it refuses such a value by name and no rule judges half of it.
_DEEPEST = 100
# Python refuses to write a much longer one in decimal.
_LONGEST_INTEGER_BITS = 10_000


def to_json(value: Any, parents: tuple[int, ...] = ()) -> Any:
    if isinstance(value, Enum):
        return to_json(value.value, parents)
    if isinstance(value, int) and value.bit_length() > _LONGEST_INTEGER_BITS:
        return hex(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if id(value) in parents or len(parents) > _DEEPEST:
        return f"<{type(value).__name__}>"
    parents = (*parents, id(value))
    if is_model(value):
        return to_json(value.model_dump(), parents)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        # A field that is kept out of the repr is as a rule a secret, or large.
        value = {each.name: getattr(value, each.name) for each in dataclasses.fields(value) if each.repr}
    if isinstance(value, Mapping):
        return {key_text(key): to_json(item, parents) for key, item in value.items()}
    if isinstance(value, list | tuple | deque):
        return [to_json(item, parents) for item in value]
    if isinstance(value, Set):
        return sorted((to_json(item, parents) for item in value), key=_canonical)
    return _plain(value)


def is_model(value: Any) -> bool:
    """Whether it is an instance of a pydantic model. The client does not depend on pydantic."""
    return hasattr(type(value), "model_dump") and hasattr(type(value), "model_fields")


def key_text(key: Any) -> str:
    shown = to_json(key)
    return shown if isinstance(shown, str) else _canonical(shown)


def is_same(one: Any, other: Any) -> bool:
    """As JSON values, among which 1.0 is 1, and `true` is not."""
    return _canonical(one) == _canonical(other)


def _canonical(value: Any) -> str:
    # A browser writes 1.0 as 1.
    value = json.loads(json.dumps(value), parse_float=_whole_if_it_is)
    # Lone surrogates are replaced as they are on the way to the hub, or they would pass for an edit.
    return json.dumps(value, sort_keys=True, ensure_ascii=False).encode(errors="replace").decode()


def _whole_if_it_is(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return _number(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes | bytearray):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return f"<{len(value)} bytes>"
    try:
        text = str(value)
    except Exception:
        return f"<{type(value).__name__}>"
    # An address would make equal calls look different.
    return f"<{type(value).__name__}>" if text.startswith("<") and " at 0x" in text else text


def _number(value: Decimal) -> float | str:
    """A number, so that a rule can compare it, unless that would change it."""
    return float(value) if value.is_finite() and Decimal(repr(float(value))) == value else str(value)
