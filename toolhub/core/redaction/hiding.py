"""Putting `[hidden]` in place of what the finders find, anywhere in a JSON value."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import accumulate
from operator import itemgetter
from typing import Any

from toolhub.core.redaction.addresses import addresses
from toolhub.core.redaction.fields import Fields
from toolhub.core.redaction.keys import keys
from toolhub.core.redaction.kinds import Kind
from toolhub.core.redaction.numbers import cards, ibans
from toolhub.core.redaction.scanning import BORDER, Span, count_quotes
from toolhub.core.redaction.tables import without_columns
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
_JSON_START = re.compile(r'\s*+(?:\{\s*+"|\[\s*+(?:["\[{]|[-\w.]++\s*+[,\]]))')
_START = itemgetter(0)
_DEEPEST = 6  # of JSON in a string in JSON
_LENIENT = json.JSONDecoder(strict=False)
_CARD_SIZED = 10**12

Target = tuple[str, str]  # ("hide", a kind) or ("fields", a name)
_Edit = tuple[int, int, str, Sequence[Target]]  # a start, an end, what to put there, and what that hides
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
        field = partial(_hidden_field, hits)
        numbers = (int(each) for each in changes if each.isdecimal() and len(each) < 20)
        affected = {*changes, *numbers, *named, "columns"}

        def text(old: str) -> str:
            new, lost = changes[old]
            hits.extend(lost)
            return new

        def is_untouched(record: dict[str, Any]) -> bool:
            """A quick look, which spares most records of a long list the walk."""
            try:
                return affected.isdisjoint(record) and affected.isdisjoint(record.values())
            except TypeError:  # it holds a list or an object
                return False

        def copy(item: Any) -> Any:
            if isinstance(item, str):
                return text(item) if item in changes else item
            if isinstance(item, list):
                return [copy(each) for each in item]
            if not isinstance(item, dict):
                return text(digits) if (digits := _digits(item)) in changes else item
            if is_untouched(item):
                return item
            if self._fields and "columns" in item:
                item = without_columns(item, self._fields.named, field)
            new = {key: field(named[key], each) if key in named else copy(each) for key, each in item.items()}
            return new if changes.keys().isdisjoint(new) else _renamed(new, [copy(key) for key in new])

        return copy(value)

    def _changes(self, texts: list[str], depth: int) -> _Changes:
        """They are scanned as one text, since a scan costs more to start than a short text takes."""
        whole = BORDER.join(texts)
        edits = self._found(whole) + self._in_escaped_strings(whole, depth)
        edits.sort(key=_START)
        changes, first = _Changes(), 0
        starts = [0, *accumulate(len(text) + 1 for text in texts)] if edits else []
        while first < len(edits):
            index = bisect_right(starts, edits[first][0]) - 1
            last = bisect_left(edits, starts[index + 1], first, key=_START)
            changes[texts[index]] = _edited(texts[index], starts[index], edits[first:last])
            first = last
        if self._fields and '"columns"' in whole:
            for text in texts:
                new, hits = changes.get(text) or (text, [])
                if '"columns"' in new and (new := _without_columns(new, self._fields, hits)) != text:
                    changes[text] = new, hits
        return changes

    def _found(self, text: str) -> list[_Edit]:
        values = self._fields.values(text) if self._fields else ()
        edits: list[_Edit] = [(start, end, new, (("fields", name),)) for start, end, new, name in values]
        for kind, find in self._finders.items():
            hits = (("hide", kind),)
            edits += [(start, end, MASK, hits) for start, end in find(text)]
        return edits

    def _in_escaped_strings(self, text: str, depth: int) -> list[_Edit]:
        found = _UP_TO_ESCAPES.finditer(text) if depth < _DEEPEST and "\\" in text else ()
        strings = [(match, *read) for match in found if match[1] and (read := _read_string(match[1]))]
        changes = self._changes(list({string for _, string, _ in strings}), depth + 1) if strings else {}
        edits: list[_Edit] = []
        for match, string, is_whole in strings:
            if string in changes:
                new, hits = changes[string]
                written = _as_json(new, like=match[1])
                edits.append((*match.span(1), written if is_whole else written[:-1], hits))
        return edits


hider_for = lru_cache(maxsize=256)(Hider)


def _hidden_field(hits: list[Target], name: str, item: Any) -> Any:
    if item is not None and item != MASK:
        hits.append(("fields", name))
    return None if item is None else MASK


def _read_string(written: str) -> tuple[str, bool] | None:
    """A JSON string's text, and whether it has its closing quote."""
    for ending in ("", '"'):
        with suppress(ValueError):
            return _LENIENT.raw_decode(written + ending)[0], not ending
    return None


def _as_json(value: Any, like: str, indent: int | None = None) -> str:
    """Half an emoji stays an escape, since it could not be stored otherwise."""
    text = json.dumps(value, ensure_ascii=like.isascii(), indent=indent)
    return text.encode(errors="backslashreplace").decode()


def _without_columns(text: str, fields: Fields, hits: list[Target]) -> str:
    """For JSON that holds a table. Only a parser can tell its columns apart, so it is written anew."""
    lost: list[Target] = []

    def read(item: dict[str, Any]) -> dict[str, Any]:
        return (
            without_columns(item, fields.named, partial(_hidden_field, lost)) if "columns" in item else item
        )

    try:
        value = json.loads(text, object_hook=read)
    except (ValueError, RecursionError):
        return text
    hits += lost
    return _as_json(value, text, 2 if "\n" in text.strip() else None) if lost else text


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
    may_have_json = is_json or '":' in text
    for start, end, new, lost in edits:
        start, end = start - offset, end - offset
        if start >= reached:
            kept = text[reached:start]
            if is_json:
                quotes += count_quotes(kept)
            # Where a number stood in JSON, a string must.
            is_number = may_have_json and new == MASK and text[start].isdigit()
            if is_number and (not quotes % 2 if is_json else kept.rstrip("- \t\r\n").endswith('":')):
                kept, new = kept.removesuffix("-"), f'"{MASK}"'
            pieces += kept, new
            hits += lost
        if end > reached:
            reached = end
    return "".join(pieces) + text[reached:], hits


def _renamed(value: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Keys that have become alike are numbered, so that no entry is lost."""
    renamed: dict[str, Any] = {}
    for number, (name, item) in enumerate(zip(names, value.values(), strict=True), 1):
        while name in renamed:
            name = f"{name} {number}"
        renamed[name] = item
    return renamed
