"""What a schema supplies for the arguments that were left out."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from toolhub.core.schemas.applying import Applying, Path, items_of, schemas_at
from toolhub.core.schemas.subschemas import Json


class Default(NamedTuple):
    path: Path
    value: Any
    parent: Json  # the object that lacks it


@dataclass(frozen=True)
class Defaults:
    """Only a `thorough` search looks into unions, maps, a property's `$ref` and other defaults.

    That suits what rules are shown. What a tool is given must not grow: it may tell unset from default.
    """

    applying: Applying
    fits: Callable[[Json, Any], bool]
    thorough: bool
    looks_into_defaults: bool = True

    def filled(self, value: Any, schemas: list[Any]) -> Any:
        """`value` itself, if it lacks nothing. Otherwise a copy."""
        if not any(self.missing(value, schemas)):
            return value
        for default in list(self.missing(whole := deepcopy(value), schemas)):
            default.parent[str(default.path[-1])] = deepcopy(default.value)
        return whole

    def missing(self, value: Any, schemas: list[Any], path: Path = ()) -> Iterator[Default]:
        if not (schemas and isinstance(value, dict | list)):
            return
        parts = self.applying.parts(schemas, value if self.thorough else None)
        for step, item in items_of(value):
            if isinstance(item, dict | list):
                yield from self.missing(item, self._schemas_at(parts, step), (*path, step))
        if isinstance(value, dict):
            named = dict.fromkeys(name for part in parts for name in part.get("properties", ()))
            for name in (name for name in named if name not in value):
                for default in self._default(self._schemas_at(parts, name)):
                    yield Default((*path, name), default, value)

    def _schemas_at(self, parts: list[Json], step: str | int) -> list[Any]:
        if self.thorough:
            return schemas_at(parts, step)
        if isinstance(step, str):
            return [part["properties"][step] for part in parts if step in part.get("properties", ())]
        return [part.get("items") for part in parts if step >= len(part.get("prefixItems", ()))]

    def _default(self, schemas: list[Any]) -> list[Any]:
        """The one that holds, or none."""
        for part in self.applying.parts(schemas) if self.thorough else schemas:
            # Real schemas say `"type": "string", "default": null`; such a default must not fail the call.
            if isinstance(part, dict) and "default" in part and self.fits(part, part["default"]):
                if not (self.thorough and self.looks_into_defaults):
                    return [part["default"]]
                # One level only, since a schema may hold itself.
                return [replace(self, looks_into_defaults=False).filled(part["default"], schemas)]
        return []
