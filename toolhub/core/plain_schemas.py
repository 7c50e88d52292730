"""A tool's parameters in the part of JSON Schema that model APIs accept.

The result may allow more than the original. Calls are still checked against the original.
"""

from copy import deepcopy
from functools import reduce
from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

Json = dict[str, Any]

_REFUSED_AT_THE_TOP = ("$schema", "$ref", "allOf", "anyOf", "oneOf", "enum", "not")


def plain_schema(parameters: Json) -> Json:
    """A copy whose top is one object with properties, and whose arrays all describe their items."""
    schema = deepcopy(parameters)
    _modernise(schema)
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    properties, required = _arguments(schema, resolver, set())
    plain = {keyword: value for keyword, value in schema.items() if keyword not in _REFUSED_AT_THE_TOP}
    plain |= {"type": "object", "properties": properties}
    return plain | {"required": required} if required else plain


def _modernise(part: Any) -> None:
    if not isinstance(part, dict):
        return
    if isinstance(part.get("items"), list):  # a tuple, as drafts before 2020-12 wrote it
        part["prefixItems"], part["items"] = part["items"], part.pop("additionalItems", {})
    kind = part.get("type")
    if kind == "array" or (isinstance(kind, list) and "array" in kind):
        part.setdefault("items", {})
    for name, child in part.get("properties", {}).items():
        if isinstance(child, bool):
            part["properties"][name] = {} if child else {"not": {}}
    for child in DRAFT202012.subresources_of(part):
        _modernise(child)


def _arguments(part: Any, resolver: Any, above: set[int]) -> tuple[Json, list[str]]:
    """Every property that `part` or one of its branches describes, and those that are always required."""
    if not isinstance(part, dict) or id(part) in above:
        return {}, []
    above = above | {id(part)}
    properties, required = dict(part.get("properties", {})), list(part.get("required", ()))
    for always in (*part.get("allOf", ()), _target(part, resolver)):
        more, needed = _arguments(always, resolver, above)
        properties, required = properties | more | properties, required + needed
    for keyword in ("anyOf", "oneOf"):
        if branches := [_arguments(each, resolver, above) for each in part.get(keyword, ())]:
            properties = properties | reduce(_either, (more for more, _ in branches)) | properties
            required += [name for name in branches[0][1] if all(name in needed for _, needed in branches)]
    return properties, list(dict.fromkeys(required))


def _target(part: Json, resolver: Any) -> Any:
    try:
        return resolver.lookup(part["$ref"]).contents if "$ref" in part else None
    except Unresolvable:  # an anchor in an older draft's spelling
        return None


def _either(one: Json, other: Json) -> Json:
    differing = [name for name in one if name in other and one[name] != other[name]]
    return one | other | {name: {"anyOf": [one[name], other[name]]} for name in differing}
