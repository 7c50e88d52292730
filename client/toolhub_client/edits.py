"""An approver's edit is JSON. These turn it back into the objects that the tool expects."""

import dataclasses
import inspect
import typing
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import NoneType
from typing import Any, Literal
from uuid import UUID

from toolhub_client.api import Json
from toolhub_client.errors import ToolhubError
from toolhub_client.hints import class_of, hints_of, options_of
from toolhub_client.values import is_model, is_same, key_text, to_json

_JSON_CLASSES = (NoneType, bool, int, float, str)
# How pydantic shows a SecretStr and a SecretBytes.
_STARS = ("**********", "b'**********'")


def unfit_edit(cause: object) -> ToolhubError:
    return ToolhubError(
        f"The approver's edit does not fit the tool, so it did not run: {cause}", "invalid_arguments"
    )


def edited_names(shown: Json, edit: Json) -> list[str]:
    return [name for name in edit if name not in shown or not is_same(edit[name], shown[name])]


def merge_edit(
    own: Mapping[str, Any],
    shown: Json,
    edit: Json,
    convert: Callable[[str, Any], Any] = lambda _, value: value,
) -> dict[str, Any]:
    """The tool's own values, less those that the approver removed, and with those that they changed."""
    kept = {name: value for name, value in own.items() if name in edit or name not in shown}
    return kept | {name: convert(name, edit[name]) for name in edited_names(shown, edit)}


def overlay(own: Any, shown: Any, edit: Any) -> Any:
    """The edit, for pydantic to validate, with the tool's own object wherever it was left as shown."""
    if own is not None and is_same(edit, shown):
        return own
    if getattr(own, "__pydantic_root_model__", False):
        return overlay(own.root, shown, edit)
    if isinstance(edit, dict) and isinstance(shown, dict):
        fields = _fields_of(own)
        return merge_edit(
            fields, shown, edit, lambda name, item: overlay(fields.get(name), shown.get(name), item)
        )
    if isinstance(edit, list) and isinstance(shown, list) and isinstance(own, Collection):
        olds = list(own)
        return [
            _as_written(item) if place is None else overlay(olds[place], to_json(olds[place]), item)
            for item, place in zip(edit, _old_places(edit, olds), strict=True)
        ]
    return _as_written(edit)


def _fields_of(own: Any) -> Json:
    if is_model(own):
        return dict(own)
    if dataclasses.is_dataclass(own):
        return {each.name: getattr(own, each.name) for each in dataclasses.fields(own)}
    return {key_text(key): item for key, item in own.items()} if isinstance(own, Mapping) else {}


def _as_written(value: Any) -> Any:
    """JSON that no object of the tool's stands behind."""
    if value in _STARS:
        raise ValueError("stars stand for a secret, and there is no telling which one these are")
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _as_written(item)
    return value


def _old_places(items: list[Any], olds: list[Any]) -> list[int | None]:
    """Which old item each one is, so that what the approver was not shown stays with its own item."""
    before, after = ([key_text([each]) for each in side] for side in (olds, items))
    places: dict[str, list[int]] = {}
    for place, text in enumerate(before):
        places.setdefault(text, []).append(place)
    if len(after) == len(before) and all(
        text == before[place] or text not in places for place, text in enumerate(after)
    ):
        return list(range(len(after)))
    for text, count in Counter(after).items():
        if (alike := places.get(text)) and count != len(alike):
            if any(olds[place] != olds[alike[0]] for place in alike[1:]):
                raise ValueError("some items only look alike, and there is no telling which are meant")
            places[text] = alike[:1] * count
    return [places[text].pop(0) if text in places else None for text in after]


def rebuild(value: Any, old: Any, hint: Any) -> Any:
    """`value` in the type that the hint names, or else in that of `old`, the object that it replaces."""
    if old is not None and is_same(value, to_json(old)):
        return old
    # Of a union's members, the one that the old value had is the likeliest.
    *others, last = sorted(options_of(hint), key=lambda option: class_of(option) is not type(old))
    for option in others:
        try:
            return _rebuild_as(value, old, option)
        except (ValueError, TypeError, ArithmeticError):
            continue
    return _rebuild_as(value, old, last)


def _rebuild_as(value: Any, old: Any, hint: Any) -> Any:
    if typing.get_origin(hint) is Literal:
        return _one_of(value, typing.get_args(hint))
    kind: Any = class_of(hint)
    if kind is None:
        is_reshaped = type(old) in (list, dict) and type(value) is not type(old)
        if value is None or type(old) in _JSON_CLASSES or is_reshaped:
            return float(value) if type(old) is float and type(value) is int else _as_written(value)
        kind = type(old)
    elif typing.is_typeddict(kind):
        hints = hints_of(kind)
        return _mapping(value, old, dict, str, hints.get)
    elif isinstance(old, kind) and type(old) not in _JSON_CLASSES:
        kind = type(old)  # a subclass, or what stands for an abstract type

    inner = typing.get_args(hint)
    if issubclass(kind, Enum):
        return _one_of(value, kind)
    if hasattr(kind, "model_validate"):
        return _model(value, old, kind)
    if dataclasses.is_dataclass(kind):
        return _dataclass(value, old, kind)
    if issubclass(kind, Mapping):
        key_hint, value_hint = inner if len(inner) == 2 else (Any, Any)
        return _mapping(value, old, kind, key_hint, lambda _: value_hint)
    if isinstance(value, list) and issubclass(kind, Iterable) and not issubclass(kind, str | bytes):
        return _collection(value, old, kind, inner)
    return _scalar(_as_written(value), kind)


def _one_of(value: Any, choices: Iterable[Any]) -> Any:
    for choice in choices:
        if is_same(value, to_json(choice)):
            return choice
    raise ValueError(f"it must be one of {to_json(list(choices))}")


def _scalar(value: Any, kind: Any) -> Any:
    is_number, is_text = type(value) in (int, float), type(value) is str
    if type(value) is kind:
        return value
    if is_number and (kind is float or (kind is int and value == int(value))):
        return kind(value)
    if is_number and kind is timedelta:
        return timedelta(seconds=value)
    if (is_number or is_text) and kind is Decimal:
        return Decimal(str(value))
    if is_text and issubclass(kind, date | time):
        return kind.fromisoformat(value.replace("Z", "+00:00"))  # Python 3.10 knows no Z
    if is_text and issubclass(kind, bytes | bytearray):
        return kind(value.encode())
    if is_text and issubclass(kind, str | UUID | PurePath):
        return kind(value)
    raise ValueError(f"no {kind.__name__} can be made of this {type(value).__name__}")


def _object(value: Any) -> Json:
    if not isinstance(value, dict):
        raise ValueError("it must be an object")
    return value


def _model(value: Any, old: Any, kind: Any) -> Any:
    fields = overlay(old, to_json(old), value)
    # Fields are shown by name. Before pydantic 2.11, only the outer model can be made to take them so.
    if "by_name" in inspect.signature(kind.model_validate).parameters:
        return kind.model_validate(fields, strict=False, by_name=True)
    aliases = {name: field.alias for name, field in kind.model_fields.items() if field.alias}
    if aliases:
        fields = {aliases.get(name, name): item for name, item in _object(fields).items()}
    return kind.model_validate(fields, strict=False)


def _dataclass(value: Any, old: Any, kind: Any) -> Any:
    hints, fields = hints_of(kind), dataclasses.fields(kind)
    own = _fields_of(old) if isinstance(old, kind) else {}
    shown = to_json(old) if own else {}
    new = merge_edit(
        own, shown, _object(value), lambda name, item: rebuild(item, own.get(name), hints.get(name))
    )
    derived = {each.name for each in fields if not each.init}
    return kind(**{name: item for name, item in new.items() if name not in derived})


def _mapping(value: Any, old: Any, kind: Any, key_hint: Any, hint_for: Callable[[str], Any]) -> Any:
    olds = old if isinstance(old, Mapping) else {}
    keys = {key_text(key): key for key in olds}
    new = {}
    for text, item in _object(value).items():
        key = keys[text] if text in keys else int(text) if key_hint is int else rebuild(text, None, key_hint)
        new[key] = rebuild(item, olds.get(key), hint_for(text))
    if isinstance(old, dict) and kind is not dict:
        copy = old.copy()  # a defaultdict keeps its factory
        copy.clear()
        copy.update(new)
        return copy
    return new


def _collection(value: list[Any], old: Any, kind: Any, inner: tuple[Any, ...]) -> Any:
    olds = list(old) if isinstance(old, kind) and isinstance(to_json(old), list) else []
    is_record = issubclass(kind, tuple) and len(inner) == len(value) and ... not in inner
    items = []
    for place, (item, old_place) in enumerate(zip(value, _old_places(value, olds), strict=True)):
        hint = inner[place if is_record else 0] if inner else Any
        if old_place is not None:
            items.append(rebuild(item, olds[old_place], hint))
            continue
        # A new item takes its type from its neighbour, but nothing that the approver was not shown.
        like = olds[min(place, len(olds) - 1)] if olds else None
        if is_model(like) or dataclasses.is_dataclass(like):
            like, hint = None, hint if class_of(hint) or typing.get_args(hint) else type(like)
        items.append(rebuild(_as_written(item), like, hint))
    if hasattr(kind, "_make"):
        return kind._make(items)
    return items if issubclass(list, kind) else kind(items)
