"""A JSON Schema as the rows of a table that a person can read."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from toolhub.core.values.jsonvalues import shorten
from toolhub.web.arguments.outline import Outline

MOST_ROWS = 200
_DEEPEST = 5
_CONSTRAINTS = {
    "default": "default {}",
    "const": "always {}",
    "enum": "one of {}",
    "format": "format {}",
    "pattern": "matches {}",
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "a multiple of {}",
    "minLength": "length at least {}",
    "maxLength": "length at most {}",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
}


class Parameter(NamedTuple):
    parent: str  # such as `items[].`
    name: str
    type: str
    required: bool
    description: str
    constraints: list[str]


def parameters(schema: dict[str, Any]) -> list[Parameter]:
    """Nested properties follow their parent. The page has the whole schema too, for what is left out."""
    return list(islice(_walk(Outline.of(schema), "", ()), MOST_ROWS))


def _walk(outline: Outline, parent: str, above: tuple[int, ...]) -> Iterator[Parameter]:
    """`above` holds the properties on the way here, so that a schema that refers to itself ends."""
    if len(above) >= _DEEPEST:
        return
    for shape in _shapes(outline):
        if shape.properties and id(shape.properties) not in above:
            required = shape.keywords.get("required")
            for name in shape.properties:
                yield _row(parent, name, shape.child(name), isinstance(required, list) and name in required)
                yield from _walk(shape.child(name), f"{parent}{name}.", (*above, id(shape.properties)))
    if "items" in outline.keywords:
        yield from _walk(outline.child(0), f"{parent.removesuffix('.')}[].", (*above, 0))


def _shapes(outline: Outline) -> list[Outline]:
    """A schema, and those that it combines or chooses among."""
    parts = [part for word in ("allOf", "anyOf", "oneOf") for part in outline.keywords.get(word, ())]
    others = [Outline(outline.root, part) for part in parts]
    return [outline, *(each for each in others if each.properties is not outline.properties)]


def _row(parent: str, name: str, outline: Outline, required: bool) -> Parameter:
    constraints = [
        words.format(_written(outline.keywords[keyword], spread=keyword == "enum"))
        for keyword, words in _CONSTRAINTS.items()
        if keyword in outline.keywords
    ]
    kind = _type(outline) or "any"
    if items := _type(outline.child(0)):
        kind = kind.replace("array", f"array of {items}")
    return Parameter(parent, name, kind, required, outline.description, constraints)


def _type(outline: Outline) -> str:
    declared = [shape.keywords.get("type", []) for shape in _shapes(outline)]
    return " or ".join(
        dict.fromkeys(str(one) for each in declared for one in ([each] if isinstance(each, str) else each))
    )


def _written(value: Any, *, spread: bool) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return shorten(text[1:-1] if spread else text, 300)
