"""Putting `[hidden]` in place of what the finders find, anywhere in a JSON value."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from toolhub.core.redaction.fields import Fields
from toolhub.core.redaction.kinds import Kind
from toolhub.core.redaction.tables import without_columns
from toolhub.core.redaction.texts import Changes, Target, TextHider, hidden_field

_CARD_SIZED = 10**12


class Hider:
    def __init__(self, kinds: Sequence[Kind], fields: Sequence[str]) -> None:
        self._fields = Fields(fields) if fields else None
        self._texts = TextHider(kinds, self._fields)

    def hidden(self, value: Any) -> tuple[Any, Counter[Target]]:
        """The value, or a copy if it holds anything to hide, and how much of what was hidden."""
        texts, names = _texts_in(value)
        changes = self._texts.changes([*texts, *names])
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

    def _copy(self, value: Any, changes: Changes, named: dict[str, str], hits: list[Target]) -> Any:
        field = partial(hidden_field, hits)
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


def _renamed(value: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Keys that have become alike are numbered, so that no entry is lost."""
    renamed: dict[str, Any] = {}
    for number, (name, item) in enumerate(zip(names, value.values(), strict=True), 1):
        while name in renamed:
            name = f"{name} {number}"
        renamed[name] = item
    return renamed
