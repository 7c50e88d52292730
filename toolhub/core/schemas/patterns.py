"""JSON Schema's regular expressions, which are JavaScript's, under a time limit."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex
from jsonschema import ValidationError

_TIMEOUT_SECONDS = 0.1
# The first kind of class is Python's `[^]...]`, which JavaScript would refuse for its last bracket.
_TOKEN = regex.compile(
    r"\\k<\w+>|\\u\{\w+\}|\\.|\[\^?\](?:\\.|[^\[\]\\])*\]|\[(?:\\.|\[:\w+:\]|[^\]\\])*\]|\$", regex.DOTALL
)
_ESCAPE = regex.compile(r"\\u\{\w+\}|\\.", regex.DOTALL)
# A property stands at each end, so that a hyphen beside the class makes no range.
_IN_A_CLASS = {
    r"\d": r"\p{posix_digit}",
    r"\D": r"\P{posix_digit}",
    r"\w": r"\p{posix_digit}A-Z_a-z\p{posix_digit}",
    r"\W": r"\p{Cc}\x20-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x7e\P{ASCII}",
}
_ELSEWHERE = {escape: f"[{members}]" for escape, members in _IN_A_CLASS.items()} | {
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    "[^]": r"[\s\S]",
    "[]": "(?!)",
    "$": r"\Z",  # Python's also matches before a final newline
}


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> "regex.Pattern[str]":
    if pattern.startswith("(?u)"):  # Python's way to ask for Unicode classes
        return regex.compile(_TOKEN.sub(lambda token: r"\Z" if token[0] == "$" else token[0], pattern))
    return regex.compile(_TOKEN.sub(lambda token: _in_python(token[0], _ELSEWHERE), pattern))


def _in_python(token: str, spellings: dict[str, str]) -> str:
    if token in spellings:
        return spellings[token]
    if token.startswith("["):
        return _ESCAPE.sub(lambda escape: _in_python(escape[0], _IN_A_CLASS), token)
    if token.startswith(r"\u{"):
        return rf"\U{token[3:-1]:0>8}"
    return f"(?P={token[3:-1]})" if token.startswith(r"\k<") else token


def matches(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text, timeout=_TIMEOUT_SECONDS) is not None


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not matches(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(
    validator: Any, patterns: Any, instance: Any, schema: Any
) -> Iterator[ValidationError]:
    if not isinstance(instance, dict):
        return
    for pattern, subschema in patterns.items():
        for name, value in instance.items():
            if matches(pattern, name):
                yield from validator.descend(value, subschema, path=name, schema_path=pattern)


def _additional_properties(
    validator: Any, rest: Any, instance: Any, schema: Any
) -> Iterator[ValidationError]:
    if not isinstance(instance, dict):
        return
    known, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for name, value in instance.items():
        if name in known or any(matches(pattern, name) for pattern in patterns):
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
