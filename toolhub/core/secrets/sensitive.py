"""Noticing a `sensitive` name that can never mask anything."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import Any

from toolhub.core.errors import InvalidInputError, suggestion


def refuse_unmatched(tool: str, sensitive: Iterable[str], schema: dict[str, Any], *, may_ask: bool) -> None:
    """A tool that `may_ask` for approval has that request's details masked too, so only near misses count."""
    found = _all_names(schema)
    # A pair such as {"name": "pin", "value": "1"} is masked by its label, which may be anything.
    if None in found or ("value" in found and found & {"name", "key"}):
        return
    names = {name for name in found if name is not None}
    for name in sensitive:
        if name not in names and ((hint := suggestion(name, names)) or not may_ask):
            raise InvalidInputError(
                f"Tool {tool!r} marks {name!r} sensitive, but has no such argument.{hint}"
            )


def near_misses(sensitive: Collection[str], schema: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each name that is no argument, with the unmasked argument that it resembles."""
    names = _all_names(schema)
    bare = {name.lower(): name for name in names if name and name not in sensitive}
    for name in sensitive:
        if name not in names and (nearest := get_close_matches(name.lower(), bare, n=1)):
            yield name, bare[nearest[0]]


def _all_names(schema: dict[str, Any]) -> set[str | None]:
    definitions = {f"#/$defs/{name}": each for name, each in _definitions(schema).items()}
    return set(_names({**schema, "type": "object"}, definitions, set()))


def _definitions(schema: dict[str, Any]) -> dict[str, Any]:
    return found if isinstance(found := schema.get("$defs"), dict) else {}


def _names(schema: Any, definitions: dict[str, Any], followed: set[str]) -> Iterator[str | None]:
    """Each name that a value may hold at any depth, and None where it may hold others."""
    parts: list[Any] = []
    if not isinstance(schema, dict):
        yield None
    elif reference := schema.get("$ref"):
        parts = [] if reference in followed else [definitions.get(reference)]
        followed.add(reference)
    elif "type" not in schema:
        parts = schema.get("anyOf") or schema.get("oneOf") or [None]
    else:
        if "array" in schema["type"]:
            parts += [schema.get("items"), *schema.get("prefixItems", ())]
        if "object" in schema["type"]:
            if schema.get("additionalProperties") is not False or "patternProperties" in schema:
                yield None
            yield from schema.get("properties", {})
            parts += schema.get("properties", {}).values()
    for part in parts:
        yield from _names(part, definitions, followed)
