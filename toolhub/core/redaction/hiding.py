"""Putting `[hidden]` in place of what the finders find, anywhere in a JSON value."""

import json
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from toolhub.core.redaction.addresses import addresses
from toolhub.core.redaction.fields import Fields
from toolhub.core.redaction.keys import keys
from toolhub.core.redaction.kinds import Kind
from toolhub.core.redaction.numbers import cards, ibans
from toolhub.core.redaction.scanning import BORDER, Span
from toolhub.core.secrets.masking import MASK

_FINDERS: dict[Kind, Callable[[str], Iterator[Span]]] = {
    "card": cards,
    "iban": ibans,
    "email": addresses,
    "secret": keys,
}
# It passes over plain strings, and stops at the next one that has escapes, which must be read as JSON.
_UP_TO_ESCAPES = re.compile(
    r'(?:[^"]{1,4096}+|"[^"\\\n\0]*+["\n\0]){0,1000}+("(?:[^"\\\n\0]++|\\[^\0])*+"?)?'
)
_JSON_START = re.compile(r'\s*+(?:\{|\[\s*+[\d"\[{-])')
_ESCAPE = re.compile(r"\\.")
_DEEPEST = 6  # of JSON in a string in JSON
_CARD_SIZED = 10**12

Target = tuple[str, str]  # ("hide", a kind) or ("fields", a name)


class _Edit(NamedTuple):
    start: int
    end: int
    text: str
    hits: Sequence[Target]


_Changes = dict[str, tuple[str, list[Target]]]  # for each text that changes: the new one, and what it lost


class Hider:
    def __init__(self, kinds: Sequence[Kind], fields: Sequence[str]) -> None:
        self._finders = {kind: _FINDERS[kind] for kind in kinds}
        self._fields = Fields(fields) if fields else None

    def hidden(self, value: Any) -> tuple[Any, Counter[Target]]:
        """The value, or a copy if it holds anything to hide, and how much of what was hidden."""
        texts, names = _texts_in(value)
        changes = self._changes([*texts, *names], 0)
        named = self._named(names)
        if not (changes or named or (self._fields and "columns" in names)):
            return value, Counter()
        hits: list[Target] = []
        copy = self._copy(value, changes, named, hits)
        return copy if hits else value, Counter(hits)

    def hidden_in_blocks(self, result: dict[str, Any]) -> tuple[dict[str, Any], Counter[Target]]:
        """For an MCP result, whose own keys, such as `text` and `name`, are no fields of the tool's."""
        copy = {**result, "content": [dict(block) for block in result["content"]]}
        parts = [copy, *copy["content"]]
        for block in copy["content"]:
            if isinstance(block.get("resource"), dict):
                block["resource"] = dict(block["resource"])
                parts.append(block["resource"])
        places = [(part, key) for part in parts for key in part if not _is_framing(part, key)]
        values, counts = self.hidden([part[key] for part, key in places])
        for (part, key), value in zip(places, values, strict=True):
            part[key] = value
        return copy, counts

    def _named(self, keys: Iterable[str]) -> dict[str, str]:
        """The keys that name a field, each with that field."""
        fields = self._fields
        return {key: name for key in keys if (name := fields.named(key))} if fields else {}

    def _copy(self, value: Any, changes: _Changes, named: dict[str, str], hits: list[Target]) -> Any:
        def field(name: str, item: Any) -> Any:
            if item is not None and item != MASK:
                hits.append(("fields", name))
            return None if item is None else MASK

        def text(old: str) -> str:
            new, lost = changes[old]
            hits.extend(lost)
            return new

        def copy(item: Any) -> Any:
            if isinstance(item, str):
                return text(item) if item in changes else item
            if isinstance(item, list):
                return [copy(each) for each in item]
            if not isinstance(item, dict):
                return text(digits) if (digits := _digits(item)) in changes else item
            if self._fields and "columns" in item:
                item = self._without_columns(item, field)
            new = {key: field(named[key], each) if key in named else copy(each) for key, each in item.items()}
            return new if changes.keys().isdisjoint(new) else _renamed(new, [copy(key) for key in new])

        return copy(value)

    def _without_columns(self, table: dict[str, Any], hide: Callable[[str, Any], Any]) -> dict[str, Any]:
        """In a table such as `db_query` gives, a column is a field."""
        columns, rows = table["columns"], table.get("rows")
        if not (isinstance(columns, list) and isinstance(rows, list)):
            return table
        named = self._named(map(str, columns))
        places = {place: named[str(column)] for place, column in enumerate(columns) if str(column) in named}
        rows = [
            [hide(places[place], cell) if place in places else cell for place, cell in enumerate(row)]
            if places and isinstance(row, list)
            else row
            for row in rows
        ]
        return table | {"rows": rows}

    def _changes(self, texts: list[str], depth: int) -> _Changes:
        """They are scanned as one text, since a scan costs more to start than a short text takes."""
        whole = BORDER.join(texts)
        starts = [0, *accumulate(len(text) + 1 for text in texts)]
        edits = [*self._found(whole), *self._in_escaped_strings(whole, depth)]
        by_text = defaultdict(list)
        for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            by_text[bisect_right(starts, edit.start) - 1].append(edit)
        return {texts[index]: _edited(texts[index], starts[index], own) for index, own in by_text.items()}

    def _found(self, text: str) -> Iterator[_Edit]:
        for start, end, new, name in self._fields.values(text) if self._fields else ():
            yield _Edit(start, end, new, [("fields", name)])
        for kind, find in self._finders.items():
            hits = [("hide", kind)]
            yield from (_Edit(start, end, MASK, hits) for start, end in find(text))

    def _in_escaped_strings(self, text: str, depth: int) -> Iterator[_Edit]:
        strings = []
        for match in _UP_TO_ESCAPES.finditer(text) if depth < _DEEPEST and "\\" in text else ():
            with suppress(ValueError):
                strings += [(match.span(1), json.loads(match[1], strict=False))] if match[1] else []
        changes = self._changes(list({string for _, string in strings}), depth + 1) if strings else {}
        for (start, end), string in strings:
            if string in changes:
                new, hits = changes[string]
                yield _Edit(start, end, json.dumps(new, ensure_ascii=text[start:end].isascii()), hits)


hider_for = lru_cache(maxsize=256)(Hider)


def _is_framing(part: dict[str, Any], key: str) -> bool:
    """Of an MCP result: what holds other parts, and the bytes of an image or a file."""
    if key in ("data", "blob"):
        return key == "blob" or part.get("type") in ("image", "audio")
    return (key == "content" and "isError" in part) or (key == "resource" and isinstance(part[key], dict))


def _texts_in(value: Any) -> tuple[set[str], set[str]]:
    """Its texts, with the numbers that could be a card's, and its keys."""
    texts, names = set[str](), set[str]()
    unread: list[Iterable[Any]] = [[value]]
    while unread:
        for item in unread.pop():
            if isinstance(item, str):
                texts.add(item)
            elif isinstance(item, dict):
                names.update(item)
                unread.append(item.values())
            elif isinstance(item, list):
                unread.append(item)
            elif item and item > _CARD_SIZED:
                texts.add(_digits(item))
    return texts, names


def _digits(number: float | None) -> str:
    return str(number).removesuffix(".0") if number and number > _CARD_SIZED else ""


def _edited(text: str, offset: int, edits: list[_Edit]) -> tuple[str, list[Target]]:
    """An edit that begins inside another joins it."""
    pieces, hits, reached = list[str](), list[Target](), 0
    is_json, quotes = _JSON_START.match(text), 0
    for start, end, new, lost in edits:
        if start - offset >= reached:
            kept = text[reached : start - offset]
            quotes += _ESCAPE.sub("", kept).count('"') if is_json else 0
            # Where a number stood in JSON, a string must.
            is_number = new == MASK and text[start - offset].isdigit()
            is_bare = is_number and (not quotes % 2 if is_json else kept.rstrip().endswith('":'))
            pieces += kept, f'"{MASK}"' if is_bare else new
            hits += lost
        reached = max(reached, end - offset)
    return "".join(pieces) + text[reached:], hits


def _renamed(value: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Keys that have become alike are numbered, so that no entry is lost."""
    renamed: dict[str, Any] = {}
    for number, (name, item) in enumerate(zip(names, value.values(), strict=True), 1):
        while name in renamed:
            name = f"{name} {number}"
        renamed[name] = item
    return renamed
