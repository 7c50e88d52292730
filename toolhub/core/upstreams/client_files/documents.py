"""A client's file as data, and which of its fields have been read."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import json5
from pydantic import TypeAdapter, ValidationError

from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.state.reading import without_repeats
from toolhub.core.values.fields import describe

T = TypeVar("T")

FILE_BYTES = 512 * 1024
CLAUDE_USER_FILE = ".claude.json"
# Claude Code writes its file as plain JSON and lets it grow, far past what JSON5's reader gets through.
_CLAUDE_USER_FILE_BYTES = 64 * FILE_BYTES
_ONLY_COMMENTS = re.compile(r"(?:\s|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Section:
    """A file's top-level object, or one inside it."""

    path: Path
    fields: dict[str, Any]
    within: tuple[str, ...] = ()
    _read: set[tuple[str, ...]] = field(default_factory=set)

    def get(self, kind: type[T], *place: str) -> T | None:
        """None where it is not set. A value of another kind is an error: it may be meant to restrict."""
        self._read.add(place)
        value: Any = self.fields
        for depth, step in enumerate(place):
            if not isinstance(value, dict | None):
                raise InvalidInputError(f"{self.cite(*place[:depth])}: should be an object.")
            value = (value or {}).get(step)
        try:
            return None if value is None else _adapter(kind).validate_python(value)  # type: ignore[arg-type]
        except ValidationError as error:
            raise InvalidInputError(f"{self.cite(*place)}: {describe(error, values=False)}.") from None

    def names(self, *place: str) -> list[str]:
        return self.get(list[str], *place) or []

    def sections(self, *place: str) -> dict[str, "Section"]:
        found = self.get(dict[str, dict[str, Any]], *place) or {}
        return {name: Section(self.path, fields, (*place, name)) for name, fields in found.items()}

    def cite(self, *place: str) -> str:
        return f"{'.'.join((*self.within, *place))} in {self.path}"

    def unread(self) -> Iterator[str]:
        opened = {place[0] for place in self._read}
        for name, value in self.fields.items():
            if name in opened and (name,) not in self._read and isinstance(value, dict):
                inner = {place[1] for place in self._read if place[0] == name}
                yield from (f"{name}.{each}" for each in value if each not in inner)
            elif (name,) not in self._read:
                yield name


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def is_toml(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def read_document(path: Path, *, is_neighbour: bool = False) -> Section:
    """A neighbour of the imported file is read as its client does: it may be blank, or repeat a key."""
    format, most = "JSON", FILE_BYTES
    parse: Any = partial(json5.loads, allow_duplicate_keys=is_neighbour)
    if is_toml(path):
        format, parse = "TOML", tomllib.loads
    elif path.name == CLAUDE_USER_FILE:
        parse = partial(json.loads, object_pairs_hook=None if is_neighbour else without_repeats)
        most = _CLAUDE_USER_FILE_BYTES
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
        if len(data) > most:
            raise TooLargeError(f"{path} is larger than the limit of {most // 1024:,} KiB.")
        text = data.decode("utf-8-sig")
        if is_neighbour and _ONLY_COMMENTS.fullmatch(text):
            return Section(path, {})
        if not text.strip():
            raise InvalidInputError(f"{path} is empty.")
        fields = parse(text)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (TooLargeError, InvalidInputError):
        raise
    except (ValueError, RecursionError) as error:
        fault = str(error).replace("<string>:", "line ")
        raise InvalidInputError(f"{path} is not {format}: {fault}.") from None
    if not isinstance(fields, dict):
        raise InvalidInputError(f"{path} does not hold an object.")
    return Section(path, fields)
