"""A tool's parameters: checked once, then used to complete and validate each call's arguments."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cache, lru_cache
from itertools import islice
from json import loads
from typing import Any

import regex
from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from toolhub.core import patterns
from toolhub.core.errors import InvalidArgumentsError, InvalidInputError, RefusalError
from toolhub.core.jsonvalues import canonical, checked_copy, compact, place, shorten

_SCHEMA_FORMATS = FormatChecker(formats=())
_SCHEMA_FORMATS.checks("regex", raises=regex.error)(
    lambda pattern: not isinstance(pattern, str) or bool(patterns.compiled(pattern))
)


class Schema:
    def __init__(self, document: dict[str, Any]) -> None:
        declared = document.get("$schema")
        dialect = validators.validator_for(
            document if isinstance(declared, str) else {}, default=Draft202012Validator
        )
        try:
            dialect.check_schema(document, format_checker=_SCHEMA_FORMATS)  # type: ignore[call-arg]
        except SchemaError as error:
            where = place(error.absolute_path) or "the top"
            raise InvalidInputError(f"at {where}, {shorten(error.message, 200)}") from None
        resource = specification_with(declared or "", default=DRAFT202012).create_resource(document)
        # An empty registry: left to itself, jsonschema fetches http and file references.
        self._resolver = Registry().resolver_with_root(resource)
        for part in list(self._parts(resource, self._resolver)):
            # A `$schema` met on the way down would bring back the stock `pattern`.
            part.pop("$schema", None)
        self._document = document
        self.has_defaults = '"default":' in compact(document)
        self._validator = _extended(dialect)(document, registry=Registry())

    def _parts(self, resource: Any, resolver: Any) -> Iterator[dict[str, Any]]:
        """Every subschema, each with its reference checked."""
        part = resource.contents
        if not isinstance(part, dict):
            return
        if "$ref" in part:
            try:
                resolver.lookup(part["$ref"])
            except Unresolvable:
                raise InvalidInputError(f"$ref {part['$ref']!r} points outside the schema") from None
        yield part
        for child in resource.subresources():
            if isinstance(child.contents, dict):
                yield from self._parts(child, resolver.in_subresource(child))

    def complete(self, arguments: dict[str, Any]) -> None:
        """Fill in the schema's defaults, in place."""
        if self.has_defaults:
            self._fill(self._document, arguments, frozenset())

    def _fill(self, schema: Any, value: Any, seen: frozenset[str]) -> None:
        if not isinstance(schema, dict) or not isinstance(value, dict | list):
            return
        reference = schema.get("$ref", "")
        if reference.startswith("#") and reference not in seen:
            self._fill(self._resolver.lookup(reference).contents, value, seen | {reference})
        for part in schema.get("allOf", ()):
            self._fill(part, value, seen)
        if isinstance(value, list):
            for item in value[len(schema.get("prefixItems", ())) :]:
                self._fill(schema.get("items"), item, frozenset())
            return
        for name, part in schema.get("properties", {}).items():
            if name in value:
                self._fill(part, value[name], frozenset())
            elif isinstance(part, dict) and "default" in part and self._fits(part, part["default"]):
                value[name] = deepcopy(part["default"])

    def _fits(self, part: dict[str, Any], value: Any) -> bool:
        # Real schemas say `"type": "string", "default": null`; such a default must not fail the call.
        return bool(self._validator.evolve(schema=part).is_valid(value))

    def validate(self, arguments: dict[str, Any]) -> None:
        try:
            errors = list(islice(self._validator.iter_errors(arguments), 5))
        except TimeoutError:
            raise InvalidArgumentsError("Matching the arguments against a pattern took too long.") from None
        if errors:
            raise InvalidArgumentsError(" ".join(_describe(best_match([error])) for error in errors))


def _describe(error: ValidationError) -> str:
    # The value is left out: it may be huge, or a secret.
    message = shorten(error.message.replace(repr(error.instance), "the value", 1), 300)
    where = place(error.absolute_path)
    return f"Argument {where!r}: {message}." if where else f"Arguments: {message}."


def _unique_items(validator: Any, wanted: bool, instance: Any, schema: Any) -> Iterator[ValidationError]:
    # The stock keyword compares every pair of objects.
    if wanted and isinstance(instance, list) and len(set(map(canonical, instance))) < len(instance):
        yield ValidationError("the items must all differ")


@cache
def _extended(dialect: Any) -> Any:
    keywords = {**patterns.KEYWORDS, "uniqueItems": _unique_items}
    return validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


@lru_cache(maxsize=16_384)
def _schema(text: str) -> Schema:
    return Schema(loads(text))


def schema_for(document: Any) -> Schema:
    """The checked schema, or an `InvalidInputError` that names the fault."""
    if not isinstance(document, dict):
        raise InvalidInputError(f"a schema is a JSON object, not a {type(document).__name__}")
    try:
        return _schema(compact(checked_copy(document)))
    except RefusalError as error:
        raise InvalidInputError(error.message.removeprefix("Argument ").rstrip(".")) from None
