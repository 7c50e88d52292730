"""Which parts of a schema apply to a value, as far as that can be told before it is valid."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from toolhub.core.schemas import patterns
from toolhub.core.schemas.subschemas import Json

Path = tuple[str | int, ...]

_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}
_ANY = frozenset(_TYPES.values())


class _Discriminators(NamedTuple):
    """What tells one branch of a union from the others."""

    required: frozenset[str]
    options: list[tuple[str, list[Any]]]  # the properties that have a `const` or an `enum`


class Applying:
    """It never underrates what a schema allows. Answers are kept by the identity of the part."""

    def __init__(self, targets: dict[int, Any]) -> None:
        self._targets = targets
        self._types: dict[int, frozenset[str]] = {}
        self._discriminators: dict[int, _Discriminators] = {}

    def parts(self, schemas: list[Any], value: Any = None) -> list[Json]:
        """The schemas and all that they include. With a `value`, also each union's only possible branch."""
        found: dict[int, Json] = {}
        unread = schemas[::-1]
        while unread:
            if not isinstance(part := unread.pop(), dict) or id(part) in found:
                continue
            found[id(part)] = part
            for branches in _unions(part) if value is not None else ():
                possible = [each for each in branches if self._may_fit(each, value)]
                unread += possible if len(possible) == 1 else ()
            unread += self._included(part)[::-1]
        return list(found.values())

    def types(self, schema: Any) -> frozenset[str]:
        if not isinstance(schema, dict):
            return frozenset() if schema is False else _ANY
        return self._types.get(id(schema)) or self._work_out_types(schema, {})

    def _work_out_types(self, schema: Any, begun: dict[int, frozenset[str]]) -> frozenset[str]:
        if not isinstance(schema, dict):
            return self.types(schema)
        if id(schema) not in begun:
            begun[id(schema)] = _ANY  # references can form a circle
            allowed = _own_types(schema)
            for part in self._included(schema):
                allowed &= self._work_out_types(part, begun)
            for branches in _unions(schema):
                allowed &= frozenset[str]().union(*(self._work_out_types(each, begun) for each in branches))
            nulls = {"null"} if schema.get("nullable") is True else set()
            self._types[id(schema)] = begun[id(schema)] = allowed | nulls
        return begun[id(schema)]

    def _included(self, part: Json) -> list[Any]:
        return [self._targets.get(id(part)), *part.get("allOf", ())]

    def _may_fit(self, branch: Any, value: Any) -> bool:
        if type_of(value) not in self.types(branch):
            return False
        if not isinstance(value, dict):
            return True
        discriminators = self._discriminators.get(id(branch)) or self._discriminators.setdefault(
            id(branch), self._discriminators_of(branch)
        )
        return discriminators.required <= value.keys() and all(
            name not in value or value[name] in options for name, options in discriminators.options
        )

    def _discriminators_of(self, branch: Any) -> _Discriminators:
        parts = self.parts([branch])
        required = (part["required"] for part in parts if isinstance(part.get("required"), list))
        properties = (each for part in parts for each in part.get("properties", {}).items())
        # Only options in text: another may yet be repaired.
        options = [
            (name, allowed)
            for name, each in properties
            if (allowed := _options(each)) and all(isinstance(option, str) for option in allowed)
        ]
        return _Discriminators(frozenset().union(*required), options)


def type_of(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return "integer"
    return _TYPES.get(type(value)) or next(name for kind, name in _TYPES.items() if isinstance(value, kind))


def items_of(value: Any) -> Iterator[tuple[str | int, Any]]:
    return iter(value.items()) if isinstance(value, dict) else enumerate(value)


def schemas_at(parts: list[Json], step: str | int) -> list[Any]:
    """The schemas that `parts` have for one property or item."""
    return [found for part in parts if (found := _schema_at(part, step)) is not None]


def _schema_at(part: Json, step: str | int) -> Any:
    if isinstance(step, int):
        items = part.get("items")
        is_tuple = isinstance(items, list)
        leading: Any = items if is_tuple else part.get("prefixItems", ())
        return leading[step] if step < len(leading) else part.get("additionalItems") if is_tuple else items
    if step in part.get("properties", ()):
        return part["properties"][step]
    by_pattern = part.get("patternProperties", {}).items()
    matching = (each for pattern, each in by_pattern if patterns.matches(pattern, step))
    return next(matching, part.get("additionalProperties"))


def _unions(part: Json) -> list[list[Any]]:
    return [part[keyword] for keyword in ("anyOf", "oneOf") if part.get(keyword)]


def _options(part: Any) -> list[Any]:
    if not isinstance(part, dict):
        return []
    return [part["const"]] if "const" in part else part.get("enum", [])


def _own_types(schema: Json) -> frozenset[str]:
    declared = schema.get("type", list(_ANY))
    names = declared if isinstance(declared, list) else [declared]
    if not all(isinstance(name, str) and name in _ANY for name in names):  # draft 3 has more kinds
        return _ANY
    allowed = frozenset([*names, "integer"] if "number" in names else names)
    return allowed & set(map(type_of, options)) if (options := _options(schema)) else allowed
