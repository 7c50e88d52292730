"""Filling a schema's defaults into thousands of calls, by asking the schema once for each shape of call."""

from collections.abc import Hashable, Iterator
from typing import Any

from toolhub.core.schemas.defaults import Default
from toolhub.core.schemas.schema import Schema


class Completer:
    def __init__(self, schema: Schema, document: Any) -> None:
        self._schema = schema
        # Only a text that the schema names can choose a union's branch, and so its defaults.
        self._named = frozenset(_texts(document))
        self._has_defaults = "default" in self._named
        self._known: dict[Hashable, list[Default]] = {}

    def completed(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The same object, changed in place. Calls share their defaults, so nobody may change those."""
        if not self._has_defaults:
            return arguments
        if (shape := self._shape(arguments)) not in self._known:
            self._known[shape] = list(self._schema.defaults(arguments))
        for path, value, _ in self._known[shape]:
            holder: Any = arguments
            for step in path[:-1]:
                holder = holder[step]
            holder[path[-1]] = value
        return arguments

    @property
    def defaults(self) -> list[dict[str, Any]]:
        """Each that has been filled in, under its name."""
        return [{str(path[-1]): value} for found in self._known.values() for path, value, _ in found]

    def _shape(self, value: Any) -> Hashable:
        if (kind := type(value)) is dict:
            return (*value, *map(self._shape, value.values()))
        if kind is list:
            return (list, *map(self._shape, value))
        return value if kind is str and value in self._named else None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)
