"""Type hints: reading them, and describing them as a JSON Schema for the hub's pages."""

import dataclasses
import inspect
import sys
import typing
from collections.abc import Collection, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, Literal, Union
from uuid import UUID

from toolhub_client.values import to_json

# The first that a class descends from gives its JSON type.
_JSON_TYPES: dict[str, Any] = {
    "null": NoneType,
    "boolean": bool,
    "integer": int,
    "number": (float, Decimal, timedelta),
    "string": (str, bytes, date, time, UUID, PurePath),
    "object": Mapping,
    "array": Collection,
}


def hints_of(owner: Any) -> dict[str, Any]:
    """One by one, so that a name imported only for type checkers costs only its own hint."""
    names = vars(sys.modules[owner.__module__]) if owner.__module__ in sys.modules else {}
    hints: dict[str, Any] = {}
    for each in reversed(owner.__mro__) if isinstance(owner, type) else [inspect.unwrap(owner)]:
        for name, hint in _annotations(each).items():
            try:
                holder = SimpleNamespace(__annotations__={name: hint})
                hints |= typing.get_type_hints(holder, getattr(each, "__globals__", names))
            except Exception:
                continue
    return hints


def _annotations(owner: Any) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        from annotationlib import Format, get_annotations

        return get_annotations(owner, format=Format.FORWARDREF)
    return inspect.get_annotations(owner)


def signature_of(function: Any) -> inspect.Signature:
    """From Python 3.14 a plain `inspect.signature` evaluates the hints, and a later name would fail it."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def options_of(hint: Any) -> tuple[Any, ...]:
    return typing.get_args(hint) if typing.get_origin(hint) in (Union, UnionType) else (hint,)


def class_of(hint: Any) -> type | None:
    """None if the hint says nothing that a value could be checked against."""
    kind = typing.get_origin(hint) or hint
    is_vague = kind in (Any, object) or getattr(kind, "_is_protocol", False)
    return kind if isinstance(kind, type) and not is_vague else None


def schema_of(hint: Any) -> dict[str, Any]:
    if len(options := options_of(hint)) > 1:
        return {"anyOf": [schema_of(option) for option in options]}
    inner, kind = typing.get_args(hint), class_of(hint)
    if typing.get_origin(hint) is Literal:
        return {"enum": to_json(inner)}
    if kind is None:
        return {}
    if issubclass(kind, Enum):
        return {"enum": to_json(list(kind))}
    if dataclasses.is_dataclass(kind) or hasattr(kind, "model_fields"):
        return {"type": "object"}
    name = next((name for name, bases in _JSON_TYPES.items() if issubclass(kind, bases)), None)
    if name == "array" and len(inner) == 1:
        return {"type": name, "items": schema_of(inner[0])}
    return {"type": name} if name else {}
