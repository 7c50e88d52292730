"""A tool's parameters: checked once, then used to prepare and validate each call's arguments."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from itertools import islice
from json import loads
from typing import Any

import regex
from jsonschema import (
    Draft3Validator,
    Draft4Validator,
    Draft7Validator,
    Draft202012Validator,
    FormatChecker,
    SchemaError,
    ValidationError,
    validators,
)
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.jsonschema import DRAFT202012, specification_with

from toolhub.core.errors import InvalidArgumentsError, InvalidInputError, RefusalError
from toolhub.core.schemas import patterns
from toolhub.core.schemas.applying import Applying
from toolhub.core.schemas.defaults import Default, Defaults
from toolhub.core.schemas.keywords import MOST_ERRORS, extended, taking_nulls
from toolhub.core.schemas.metaschemas import is_surely_valid
from toolhub.core.schemas.repairs import repaired
from toolhub.core.schemas.spellings import respell
from toolhub.core.schemas.subschemas import Json, Parts, parts_of, subschemas
from toolhub.core.values.jsonvalues import checked_copy, compact, place, shorten

_SCHEMA_FORMATS = FormatChecker(formats=())
_SCHEMA_FORMATS.checks("regex", raises=regex.error)(
    lambda pattern: not isinstance(pattern, str) or bool(patterns.compiled(pattern))
)


class Schema:
    """Without `fill_defaults` the tool applies its defaults itself, and gets only what was sent."""

    def __init__(self, document: Json, *, fill_defaults: bool = True) -> None:
        self.fill_defaults = fill_defaults
        self.respelled: Json | None = None  # the document, if it had to be rewritten to be valid
        if _needs_respelling(document):
            _respell(document)
            if fault := _fault_in(document, _dialect(document)):
                raise InvalidInputError(fault)
            self.respelled = deepcopy(document)
        dialect, parts, text = extended(_dialect(document)), parts_of(document), compact(document)
        resource = specification_with(document.get("$schema", ""), default=DRAFT202012).create_resource(
            document
        )
        _refuse_outside_references(resource, parts)
        for part in parts.schemas:
            # A `$schema` met on the way down would bring back the stock `pattern`.
            part.pop("$schema", None)
        self._document = document
        self._dialect = dialect
        self._applying = Applying(parts.targets)
        self._defaults = Defaults(self._applying, self._fits, thorough=not fill_defaults)
        self._has_defaults = '"default":' in text
        # The lenient one comes second, since a null that fits two branches of a `oneOf` fails it.
        is_lax = '"default":null' in text or '"nullable":true' in text
        dialects = [dialect, taking_nulls(dialect)] if is_lax else [dialect]
        # An empty registry: left to itself, jsonschema fetches http and file references.
        self._validators = [each(document, registry=Registry()) for each in dialects]

    def repaired(self, arguments: Json) -> Json:
        """With JSON that came as text read as JSON. The same object, if there was none."""
        with suppress(TimeoutError):  # of a pattern, which `validate` reports
            arguments = repaired(arguments, [self._document], self._applying)
        return arguments

    def for_the_tool(self, arguments: Json) -> Json:
        return self.completed(arguments) if self.fill_defaults else arguments

    def completed(self, arguments: Json) -> Json:
        """With the schema's defaults. The same object, if none is missing."""
        return self._defaults.filled(arguments, [self._document]) if self._has_defaults else arguments

    def defaults(self, arguments: Json) -> Iterator[Default]:
        return self._defaults.missing(arguments, [self._document])

    def _fits(self, part: Json, value: Any) -> bool:
        return bool(self._validators[0].evolve(schema=part).is_valid(value))

    def validate(self, arguments: Json) -> None:
        try:
            errors = self._errors(arguments)
            # Real schemas call an argument required although it has a default.
            if errors and not self.fill_defaults and (whole := self.completed(arguments)) is not arguments:
                errors = self._errors(whole)
        except TimeoutError:
            raise InvalidArgumentsError("Matching the arguments against a pattern took too long.") from None
        if errors:
            raise InvalidArgumentsError(" ".join(errors))

    def errors(
        self, value: Any, formats: FormatChecker, matters: Callable[[Any], bool]
    ) -> Iterator[ValidationError]:
        """Of a list of like items, it checks only the first and those that matter."""
        dialect = _skipping_items(self._dialect, matters)
        yield from dialect(self._document, registry=Registry(), format_checker=formats).iter_errors(value)

    def _errors(self, arguments: Json) -> list[str]:
        for validator in self._validators:
            if not (errors := list(map(_describe, islice(validator.iter_errors(arguments), MOST_ERRORS)))):
                break
        return errors


@lru_cache
def _skipping_items(dialect: Any, matters: Callable[[Any], bool]) -> Any:
    def items(validator: Any, each: Any, instance: Any, schema: Json) -> Iterator[ValidationError]:
        if not (isinstance(each, dict) and isinstance(instance, list)) or "prefixItems" in schema:
            yield from dialect.VALIDATORS["items"](validator, each, instance, schema)
            return
        for index, item in enumerate(instance):
            if not index or matters(item):  # the first tells the branches of a `oneOf` apart
                yield from validator.descend(item, each, path=index)

    return validators.extend(dialect, {"items": items})  # type: ignore[no-untyped-call]


def _refuse_outside_references(resource: Any, parts: Parts) -> None:
    if isinstance(part := resource.contents, dict):
        if "$ref" in part and id(part) not in parts.targets:
            raise InvalidInputError(f"$ref {part['$ref']!r} points outside the schema")
        for child in resource.subresources():
            _refuse_outside_references(child, parts)


def _dialect(document: Json) -> Any:
    declared = document if isinstance(document.get("$schema"), str) else {}
    return validators.validator_for(declared, default=Draft202012Validator)


def _fault_in(part: Any, dialect: Any) -> str:
    if is_surely_valid(part, dialect, _SCHEMA_FORMATS):
        return ""
    try:
        dialect.check_schema(part, format_checker=_SCHEMA_FORMATS)
    except SchemaError as error:
        return f"at {place(error.absolute_path) or 'the top'}, {shorten(error.message, 200)}"
    return ""


def _needs_respelling(document: Json) -> bool:
    dialect = _dialect(document)
    if _fault_in(document, dialect):
        return True
    inside = {id(each): each for each in subschemas(document)}
    if not any("$ref" in each for each in inside.values()):
        return False
    elsewhere = {id(each): each for each in parts_of(document).targets.values() if id(each) not in inside}
    return any(_fault_in(each, dialect) for each in elsewhere.values())


def _respell(document: Json) -> None:
    parts = parts_of(document)
    if _dialect(document) in (Draft3Validator, Draft4Validator):  # where the old spellings are the only ones
        document["$schema"] = Draft7Validator.META_SCHEMA["$id"]
    respell(parts.schemas, tuples=_dialect(document) is Draft202012Validator)


def _describe(whole: ValidationError) -> str:
    error = best_match([whole])
    # The value is left out: it may be huge, or a secret.
    message = shorten(error.message.replace(repr(error.instance), "the value", 1), 300)
    where = place(error.absolute_path)
    _untie(whole)
    return f"Argument {where!r}: {message}." if where else f"Arguments: {message}."


def _untie(error: ValidationError) -> None:
    """A union's errors form a cycle with their parent, which would keep huge arguments from being freed."""
    for inner in error.context or ():
        inner.parent = None
        _untie(inner)


@lru_cache(maxsize=16_384)
def _schema(text: str, fill_defaults: bool) -> Schema:
    return Schema(loads(text), fill_defaults=fill_defaults)


def schema_for(document: Any, *, fill_defaults: bool = True) -> Schema:
    """The checked schema, or an `InvalidInputError` that names the fault."""
    if not isinstance(document, dict):
        raise InvalidInputError(f"a schema is a JSON object, not a {type(document).__name__}")
    try:
        return _schema(compact(checked_copy(document)), fill_defaults)
    except RefusalError as error:
        raise InvalidInputError(error.message.removeprefix("Argument ").rstrip(".")) from None


ANY_ARGUMENTS = schema_for({})


def declared_schema(declaration: Mapping[str, Any] | None) -> Schema:
    """The schema of a tool whose code may be in another process."""
    declared = declaration or {}
    if declared.get("describes_only"):  # an app's, which must not put its defaults before a rule either
        return ANY_ARGUMENTS
    return schema_for(declared.get("parameters", {}), fill_defaults=declared.get("fill_defaults", True))
