"""Hiding what the finders find in texts. JSON inside a text stays JSON."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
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

Target = tuple[str, str]  # ("hide", a kind) or ("fields", a name)
_Edit = tuple[int, int, str, Sequence[Target]]  # a start, an end, what to put there, and what that hides
Changes = dict[str, tuple[str, list[Target]]]  # for each text that changes: the new one, and what it lost


class TextHider:
    def __init__(self, kinds: Sequence[Kind], fields: Fields | None) -> None:
        self._finders = {kind: _FINDERS[kind] for kind in kinds}
        self._fields = fields

    def changes(self, texts: list[str], depth: int = 0) -> Changes:
        """They are scanned as one text, since a scan costs more to start than a short text takes."""
        whole = BORDER.join(texts)
        edits = self._found(whole) + self._in_escaped_strings(whole, depth)
        edits.sort(key=_START)
        changes, first = Changes(), 0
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
        changes = self.changes(list({string for _, string, _ in strings}), depth + 1) if strings else {}
        edits: list[_Edit] = []
        for match, string, is_whole in strings:
            if string in changes:
                new, hits = changes[string]
                written = _as_json(new, like=match[1])
                edits.append((*match.span(1), written if is_whole else written[:-1], hits))
        return edits


def hidden_field(hits: list[Target], name: str, item: Any) -> Any:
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
        return without_columns(item, fields.named, partial(hidden_field, lost)) if "columns" in item else item

    try:
        value = json.loads(text, object_hook=read)
    except (ValueError, RecursionError):
        return text
    hits += lost
    return _as_json(value, text, 2 if "\n" in text.strip() else None) if lost else text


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
