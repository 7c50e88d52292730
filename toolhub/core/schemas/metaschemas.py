"""A quick way to see that a schema is valid. Checking one whole against its metaschema takes milliseconds."""

from functools import lru_cache
from json import loads
from typing import Any

from jsonschema import Draft7Validator, Draft202012Validator, FormatChecker, SchemaError

from toolhub.core.values.jsonvalues import compact

# In these, no keyword's validity depends on another's, so each can be checked alone, and only once.
_DIALECTS = (Draft7Validator, Draft202012Validator)
_LONGEST_REMEMBERED = 1000


def is_surely_valid(part: Any, dialect: Any, formats: FormatChecker) -> bool:
    """False only says that the whole check is needed, which also names the fault."""

    def holds(schema: Any) -> bool:
        if not isinstance(schema, dict):
            return isinstance(schema, bool)
        return all(keyword_holds(*each) for each in schema.items())

    def keyword_holds(keyword: str, value: Any) -> bool:
        match keyword, value:
            case ("default", _) | ("description" | "title", str()):
                return True
            case "properties" | "$defs" | "definitions", dict():
                return all(map(holds, value.values()))
            case "items" | "additionalProperties" | "not", dict():
                return holds(value)
            case "anyOf" | "oneOf" | "allOf", [_, *_]:
                return all(map(holds, value))
            case "required", list():
                return all(isinstance(name, str) for name in value) and len(set(value)) == len(value)
        text = compact({keyword: value})
        return len(text) <= _LONGEST_REMEMBERED and _is_valid(text, dialect, formats)

    return dialect in _DIALECTS and holds(part)


@lru_cache(maxsize=4096)
def _is_valid(text: str, dialect: Any, formats: FormatChecker) -> bool:
    try:
        dialect.check_schema(loads(text), format_checker=formats)
    except SchemaError:
        return False
    return True
