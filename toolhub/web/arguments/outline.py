"""Finding the part of a schema that describes a value. It only guides the layout: validation is elsewhere."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

_MOST_HOPS = 8  # references can form a circle


@dataclass(frozen=True)
class Outline:
    root: Any
    part: Any

    @classmethod
    def of(cls, schema: Any) -> "Outline":
        return cls(schema, schema)

    @cached_property
    def keywords(self) -> dict[str, Any]:
        """The part's own keywords, over those of what it refers to or wraps."""
        merged: dict[str, Any] = {}
        part = self.part
        for _ in range(_MOST_HOPS):
            if not isinstance(part, dict):
                break
            merged = part | merged
            part = self._wrapped(part)
        return merged

    @property
    def description(self) -> str:
        return str(self.keywords.get("description", ""))

    @property
    def properties(self) -> dict[str, Any]:
        found = self.keywords.get("properties")
        return found if isinstance(found, dict) else {}

    @property
    def allows_text(self) -> bool:
        options = self.keywords.get("anyOf") or self.keywords.get("oneOf") or [self.part]
        kinds = [Outline(self.root, each).keywords.get("type", self.keywords.get("type")) for each in options]
        return any(
            kind in (None, "string") or (isinstance(kind, list) and "string" in kind) for kind in kinds
        )

    def child(self, step: str | int) -> "Outline":
        if isinstance(step, str):
            return Outline(self.root, self.properties.get(step, self.keywords.get("additionalProperties")))
        items = self.keywords.get("items")
        leading = items if isinstance(items, list) else self.keywords.get("prefixItems", [])
        return Outline(
            self.root, leading[step] if isinstance(leading, list) and step < len(leading) else items
        )

    def in_order(self, value: dict[str, Any]) -> list[str]:
        """An object's names: the declared ones in the schema's order, then the others."""
        declared = self.properties
        return [name for name in declared if name in value] + [name for name in value if name not in declared]

    def _wrapped(self, part: dict[str, Any]) -> Any:
        if str(part.get("$ref")).startswith("#/"):
            target = self.root
            for step in part["$ref"].split("/")[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            return target
        options = part.get("anyOf") or part.get("oneOf") or part.get("allOf") or ()
        others = [option for option in options if option != {"type": "null"}]
        return others[0] if len(others) == 1 else None
