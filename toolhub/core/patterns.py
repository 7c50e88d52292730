"""JSON Schema's regular expressions: Unicode classes, a strict `$`, and a time limit."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex
from jsonschema import ValidationError

_TIMEOUT_SECONDS = 0.1
_ESCAPE_CLASS_OR_END = regex.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$", regex.DOTALL)


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> "regex.Pattern[str]":
    # Python's `$` also matches before a final newline; JSON Schema's does not.
    strict = _ESCAPE_CLASS_OR_END.sub(lambda match: r"\Z" if match[0] == "$" else match[0], pattern)
    return regex.compile(strict)


def _matches(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text, timeout=_TIMEOUT_SECONDS) is not None


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not _matches(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(
    validator: Any, patterns: Any, instance: Any, schema: Any
) -> Iterator[ValidationError]:
    if not isinstance(instance, dict):
        return
    for pattern, subschema in patterns.items():
        for name, value in instance.items():
            if _matches(pattern, name):
                yield from validator.descend(value, subschema, path=name, schema_path=pattern)


def _additional_properties(
    validator: Any, rest: Any, instance: Any, schema: Any
) -> Iterator[ValidationError]:
    if not isinstance(instance, dict):
        return
    known, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for name, value in instance.items():
        if name in known or any(_matches(pattern, name) for pattern in patterns):
            continue
        if rest is False:
            yield ValidationError(f"not expected; known here: {', '.join(known) or 'nothing'}", path=[name])
        else:
            yield from validator.descend(value, rest, path=name)


KEYWORDS = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
}
