"""Letting pydantic read a `typing.TypedDict` on Python 3.11, where it takes only `typing_extensions`'."""

import dataclasses
import sys
import types
from contextlib import suppress
from functools import partial
from typing import Any, Generic, NotRequired, Required, get_args, get_origin, get_type_hints, is_typeddict

import typing_extensions

_HOOK = "__get_pydantic_core_schema__"


def admit_typed_dicts(hint: Any, seen: frozenset[type] = frozenset()) -> None:
    """Give each such class in `hint`, at any depth, the schema of a twin that pydantic takes."""
    if sys.version_info >= (3, 12):
        return
    inner, kind = list(get_args(hint)), get_origin(hint) or hint
    if isinstance(kind, type) and kind not in seen and _has_fields(kind):
        seen |= {kind}
        with suppress(NameError):  # pydantic may not need that name, or else says that it is missing
            fields = get_type_hints(kind, include_extras=True)
            inner += fields.values()
            if is_typeddict(kind) and not hasattr(kind, _HOOK):
                setattr(kind, _HOOK, staticmethod(partial(_schema_of, _twin(kind, fields))))
    for each in inner:
        admit_typed_dicts(each, seen)


def _has_fields(kind: type) -> bool:
    return typing_extensions.is_typeddict(kind) or dataclasses.is_dataclass(kind)


def _twin(kind: Any, fields: dict[str, Any]) -> Any:
    marked = {
        name: hint
        if get_origin(hint) in (Required, NotRequired) or name in kind.__required_keys__
        else NotRequired[hint]
        for name, hint in fields.items()
    }
    generic: Any = Generic
    parameters = getattr(kind, "__parameters__", ())
    bases = (typing_extensions.TypedDict, *([generic[parameters]] if parameters else ()))
    body = {"__annotations__": marked, "__doc__": kind.__doc__, "__module__": kind.__module__}
    return types.new_class(kind.__name__, bases, exec_body=lambda namespace: namespace.update(body))


def _schema_of(twin: Any, source: Any, handler: Any) -> Any:
    return handler.generate_schema(twin[get_args(source)] if get_args(source) else twin)
