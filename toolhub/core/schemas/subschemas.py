"""Finding the schemas in a schema, whatever its draft, and even if it is malformed."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

Json = dict[str, Any]

_CONTAIN_SCHEMAS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_NAME_SCHEMAS = (
    "properties",
    "patternProperties",
    "dependentSchemas",
    "dependencies",
    "$defs",
    "definitions",
)
_NESTING = frozenset((*_CONTAIN_SCHEMAS, *_NAME_SCHEMAS))


class Parts(NamedTuple):
    schemas: list[Json]  # those that only a reference reaches too, such as OpenAPI's components
    targets: dict[int, Any]  # what each `$ref` names, by the identity of the schema that holds it


def subschemas(part: Json) -> Iterator[Json]:
    """`part` and every schema that is written inside it."""
    yield part
    for child in _children(part):
        yield from subschemas(child)


def parts_of(root: Json) -> Parts:
    draft = specification_with(str(root.get("$schema")), default=DRAFT202012)
    found: dict[int, Json] = {}
    targets, unread = {}, [(root, Registry().resolver_with_root(draft.create_resource(root)))]
    while unread:
        part, resolver = unread.pop()
        if not isinstance(part, dict) or id(part) in found:
            continue
        found[id(part)] = part
        if "$ref" in part:
            with suppress(Unresolvable, AttributeError, TypeError, ValueError):
                named = resolver.lookup(part["$ref"])
                targets[id(part)] = named.contents
                unread.append((named.contents, named.resolver))
        for child in _children(part):
            with suppress(AttributeError, TypeError, ValueError):  # an `$id` that is none
                unread.append((child, resolver.in_subresource(draft.create_resource(child))))
    return Parts(list(found.values()), targets)


def _children(part: Json) -> Iterator[Json]:
    if _NESTING.isdisjoint(part):
        return
    nested = [part[keyword] for keyword in _CONTAIN_SCHEMAS if keyword in part]
    nested += [
        list(named.values()) for keyword in _NAME_SCHEMAS if isinstance(named := part.get(keyword), dict)
    ]
    for each in nested:
        yield from (
            child for child in (each if isinstance(each, list) else [each]) if isinstance(child, dict)
        )
