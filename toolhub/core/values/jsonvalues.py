"""JSON as Toolhub accepts, compares and stores it."""

import hashlib
import json
import math
import re
from collections.abc import Iterable
from typing import Any

from toolhub.core import limits
from toolhub.core.errors import InvalidArgumentsError, InvalidInputError, TooLargeError

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LARGEST_INTEGER = 10**308

compact = json.JSONEncoder(separators=(",", ":")).encode
canonical = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


def parse(text: str | bytes, subject: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise InvalidInputError(f"{subject} is not JSON: {error}.") from None


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def storable(text: str) -> str:
    """Replace the characters that a database's text column rejects."""
    return _UNSTORABLE.sub("\ufffd", text)


def without_surrogates(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def shorten(text: str, length: int) -> str:
    """Cut the middle, since a message's cause is as often at its end as at its start."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def place(path: Iterable[str | int]) -> str:
    """A path into a value, written as `items[0].name`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return storable(shorten("".join(steps).removeprefix("."), 200))


def is_large(value: Any) -> bool:
    """Whether walking a value would take more than a few milliseconds. This itself looks at little of it."""
    return has_values(value, 1000, counts_text=True)


def has_values(value: Any, count: int, *, counts_text: bool = False) -> bool:
    """Whether it holds that many, at any depth. With `counts_text`, 64 characters weigh as one."""
    left, unseen = count, [value]
    while unseen and left > 0:
        item = unseen.pop()
        if isinstance(item, str) and counts_text:
            left -= len(item) // 64
        elif isinstance(item, dict | list | tuple) and (left := left - len(item)) > 0:
            unseen += item.values() if isinstance(item, dict) else item
    return left <= 0


def checked_copy(value: Any, path: tuple[str | int, ...] = ()) -> Any:
    """A private copy of a JSON value, so that what was judged cannot change before it runs."""
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise _not_json(path, "holds a lone surrogate, which is not text")
        return value
    if isinstance(value, dict | list | tuple):
        if len(path) >= limits.JSON_DEPTH:
            raise _too_deep()
        if not isinstance(value, dict):
            return [checked_copy(item, (*path, index)) for index, item in enumerate(value)]
        for key in value:
            if not isinstance(key, str) or _SURROGATE.search(key):
                raise _not_json(path, f"has the key {key!r}, which is not text")
        return {key: checked_copy(item, (*path, key)) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        raise _not_json(path, "is NaN or Infinity, which JSON does not allow")
    if isinstance(value, int) and abs(value) > _LARGEST_INTEGER:
        raise _not_json(path, "is a number too large for JSON")
    if value is None or isinstance(value, int | float):
        return value
    raise _not_json(path, f"is of type {type(value).__name__}, which is not JSON")


def _too_deep() -> TooLargeError:
    return TooLargeError(f"The JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels.")


def _not_json(path: tuple[str | int, ...], fault: str) -> InvalidArgumentsError:
    subject = f"Argument {place(path)!r}" if path else "The arguments' value"
    return InvalidArgumentsError(f"{subject} {fault}.")
