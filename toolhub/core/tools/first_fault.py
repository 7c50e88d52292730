"""Having pydantic stop at a collection's first wrong item. It would build an error for each of a million."""

from typing import Annotated, Any, get_args

from pydantic import GetPydanticSchema

_COLLECTIONS = ("list", "tuple", "set", "frozenset", "dict")


def _failing_fast(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_failing_fast(each) for each in schema]
    # One with a `ref` is shared with its class, and one with no `type` is a tagged union's choices.
    if not isinstance(schema, dict) or "ref" in schema or not isinstance(schema.get("type"), str):
        return schema
    inner = schema.keys() & {"schema", "items_schema", "values_schema", "choices"}
    own = {"fail_fast": True} if schema["type"] in _COLLECTIONS else {}
    return schema | {key: _failing_fast(schema[key]) for key in inner} | own


_FIRST_FAULT = GetPydanticSchema(lambda hint, handler: _failing_fast(handler(hint)))


def to_first_fault(hint: Any) -> Any:
    return Annotated[hint, _FIRST_FAULT] if get_args(hint) else hint
