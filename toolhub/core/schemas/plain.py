"""A tool's parameters in the part of JSON Schema that model APIs accept.

The result may allow more than the original. Calls are still checked against the original.
"""

from contextlib import suppress
from copy import deepcopy
from functools import reduce
from itertools import count
from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from toolhub.core.schemas.spellings import respell
from toolhub.core.schemas.subschemas import Json as Json
from toolhub.core.schemas.subschemas import parts_of, subschemas

Targets = dict[int, Any]  # by the identity of the part that holds the `$ref`

_REFUSED_AT_THE_TOP = ("$schema", "$ref", "allOf", "anyOf", "oneOf", "enum", "not")


def plain_schema(parameters: Json) -> Json:
    """A copy whose top is one object with properties, and whose arrays all describe their items."""
    schema = deepcopy(parameters)
    parts, targets = parts_of(schema)
    respell(parts, tuples=True)
    for part in parts:
        _simplify(part)
    properties, required = _arguments(schema, targets, set())
    plain = {keyword: value for keyword, value in schema.items() if keyword not in _REFUSED_AT_THE_TOP}
    plain |= {"type": "object", "properties": properties} | ({"required": required} if required else {})
    _mend_references(plain, schema, targets)
    return plain


def _simplify(part: Json) -> None:
    part.pop("$id", None)  # it would change where the references under it start
    kind = part.get("type")
    if kind == "array" or (isinstance(kind, list) and "array" in kind):
        part.setdefault("items", {})
    for name, child in part.get("properties", {}).items():
        if isinstance(child, bool):
            part["properties"][name] = {} if child else {"not": {}}


def _mend_references(plain: Json, root: Json, targets: Targets) -> None:
    """Whatever a reference names, and is no longer where it points, goes under `$defs`."""
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(plain))
    moved, unread, seen = {id(root): "#"}, [plain], set[int]()
    while unread:
        for part in [each for each in subschemas(unread.pop()) if "$ref" in each and id(each) not in seen]:
            seen.add(id(part))
            if isinstance(target := targets.get(id(part), True), dict) and target is not root:
                unread.append(target)
            with suppress(Unresolvable, TypeError, ValueError):
                if part["$ref"].startswith("#/") and resolver.lookup(part["$ref"]).contents is target:
                    continue
            if id(target) not in moved:
                known = plain.get("$defs", {})
                name = next(name for number in count(1) if (name := f"part{number}") not in known)
                plain["$defs"] = known | {name: target}
                moved[id(target)] = f"#/$defs/{name}"
            part["$ref"] = moved[id(target)]


def _arguments(part: Any, targets: Targets, above: set[int]) -> tuple[Json, list[str]]:
    """Every property that `part` or one of its branches describes, and those that are always required."""
    if not isinstance(part, dict) or id(part) in above:
        return {}, []
    above = above | {id(part)}
    properties, required = dict(part.get("properties", {})), list(part.get("required", ()))
    for always in (*part.get("allOf", ()), targets.get(id(part))):
        more, needed = _arguments(always, targets, above)
        properties, required = properties | more | properties, required + needed
    for keyword in ("anyOf", "oneOf"):
        if branches := [_arguments(each, targets, above) for each in part.get(keyword, ())]:
            properties = properties | reduce(_either, (more for more, _ in branches)) | properties
            required += [name for name in branches[0][1] if all(name in needed for _, needed in branches)]
    return properties, list(dict.fromkeys(required))


def _either(one: Json, other: Json) -> Json:
    differing = [name for name in one if name in other and one[name] != other[name]]
    return one | other | {name: {"anyOf": [one[name], other[name]]} for name in differing}
