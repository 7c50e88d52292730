"""The keywords of JSON Schema that Toolhub checks in its own way."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from types import SimpleNamespace
from typing import Any

from jsonschema import ValidationError, validators

from toolhub.core.schemas import patterns
from toolhub.core.values.jsonvalues import canonical

MOST_ERRORS = 5


def _unique_items(validator: Any, wanted: bool, instance: Any, schema: Any) -> Iterator[ValidationError]:
    # The stock keyword compares every pair of objects.
    if wanted and isinstance(instance, list) and len(set(map(canonical, instance))) < len(instance):
        yield ValidationError("the items must all differ")


def _multiple_of(validator: Any, step: float, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if validator.is_type(instance, "number") and _as_written(instance) % _as_written(step):
        yield ValidationError(f"{instance!r} is not a multiple of {step}")


def _as_written(number: float) -> Fraction:
    """In binary, 19.99 is no multiple of 0.01."""
    return Fraction(repr(float(number)) if isinstance(number, float) else int(number))


def _union(stock: Any, validator: Any, branches: Any, instance: Any, schema: Any) -> Any:
    """The stock `anyOf` and `oneOf` gather every error of a branch, which for a long list takes gigabytes."""

    def descend(*given: Any, **named: Any) -> Iterator[ValidationError]:
        return islice(validator.descend(*given, **named), MOST_ERRORS)

    return stock(SimpleNamespace(descend=descend, evolve=validator.evolve), branches, instance, schema)


@cache
def extended(dialect: Any) -> Any:
    own: dict[str, Any] = {"uniqueItems": _unique_items, "multipleOf": _multiple_of}
    stock = dialect.VALIDATORS
    own |= {keyword: partial(_union, stock[keyword]) for keyword in stock.keys() & {"anyOf", "oneOf"}}
    return validators.extend(dialect, patterns.KEYWORDS | own)  # type: ignore[no-untyped-call]


@cache
def taking_nulls(dialect: Any) -> Any:
    """Real schemas say `"type": "string", "default": null`, or OpenAPI's `"nullable": true`."""
    stock = dialect.VALIDATORS

    def properties(validator: Any, parts: Any, instance: Any, schema: Any) -> Any:
        def is_null_by_default(name: str, part: Any) -> bool:
            return isinstance(part, dict) and part.get("default", ...) is instance.get(name) is None

        if isinstance(instance, dict):
            parts = {name: part for name, part in parts.items() if not is_null_by_default(name, part)}
        return stock["properties"](validator, parts, instance, schema)

    def unless_nullable(keyword: str, validator: Any, wanted: Any, instance: Any, schema: Any) -> Any:
        is_allowed_null = instance is None and schema.get("nullable") is True
        return () if is_allowed_null else stock[keyword](validator, wanted, instance, schema)

    refusing = stock.keys() & {"type", "enum", "const", "$ref", "allOf", "anyOf", "oneOf"}
    own = {keyword: partial(unless_nullable, keyword) for keyword in refusing} | {"properties": properties}
    return validators.extend(dialect, own)  # type: ignore[no-untyped-call]
