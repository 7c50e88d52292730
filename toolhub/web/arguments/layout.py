"""Arguments as rows to read: a path, what the schema says it means, and a value whose type can be told."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Any, Literal, NamedTuple

from toolhub.core.schemas.defaults import Default
from toolhub.core.secrets.masking import MASK
from toolhub.core.text.invisible import hides
from toolhub.core.values.jsonvalues import shorten
from toolhub.web.arguments.code import runs, split_code
from toolhub.web.arguments.outline import Outline

_LINE_LENGTH = 120
_DEFAULT_LENGTH = 1000
_ROWS_PER_ARGUMENT = 12  # one with more parts reads better as JSON
_PLAIN_NAME = re.compile(r"[\w$-]+")
_NEEDS_QUOTES = re.compile(r"(?s)|true|false|null|-?\d[\d.eE+-]*|[\s\"\[{].*|.*\s")

Kind = Literal["text", "literal", "block", "secret", "command", "difference"]


class Row(NamedTuple):
    path: str
    description: str
    kind: Kind
    text: str
    note: str

    @property
    def runs(self) -> list[tuple[str, str]]:
        return runs(self.text)


@dataclass(frozen=True)
class Layout:
    rows: list[Row]
    is_cut: bool

    @property
    def has_secrets(self) -> bool:
        return any(MASK in row.text for row in self.rows)

    @property
    def has_hidden_characters(self) -> bool:
        return any(hides(row.text) or hides(row.path) for row in self.rows)


def lay_out(arguments: Any, schema: Any, *, most_rows: int, length: int, app_tool: str = "") -> Layout:
    """At most `most_rows` rows, which share `length` characters. Short values are served first.

    `app_tool` is an app's own name for the tool, by which a coding agent's shell and edits are known.
    """
    if not isinstance(arguments, dict):
        arguments = {} if arguments is None else {"arguments": arguments}
    rows = list(islice(_rows_with_code(arguments, Outline.of(schema), app_tool, length), most_rows + 1))
    is_cut, rows = len(rows) > most_rows, rows[:most_rows]
    for served, index in enumerate(sorted(range(len(rows)), key=lambda index: len(rows[index].text))):
        row, share = rows[index], length // (len(rows) - served)
        if len(row.text) > share or len(row.path) > share:
            is_cut = True
            rows[index] = row._replace(path=row.path[:share], text=row.text[:share], note="Only the start")
        length -= len(rows[index].text)
    return Layout(rows, is_cut)


def with_servers_defaults(layout: Layout, defaults: Iterable[Default], schema: Any, most: int) -> Layout:
    """Adds a row for each value that the tool will supply itself."""
    rows = {}
    for default in islice(defaults, most + 1):
        outline = reduce(Outline.child, default.path, Outline.of(schema))
        steps = (f"[{step}]" if isinstance(step, int) else f".{_step(step)}" for step in default.path)
        row = _row("".join(steps)[1:], default.value, outline, _DEFAULT_LENGTH)
        rows[row.path] = row._replace(
            text=shorten(row.text, _DEFAULT_LENGTH), note="not sent: the server's default"
        )
    return Layout([*layout.rows, *islice(rows.values(), most)], layout.is_cut or len(rows) > most)


def in_a_line(value: Any) -> str:
    """A glimpse of a value, for a list."""
    if not isinstance(value, dict):
        return "" if value is None else _json(value)
    return ", ".join(f"{name}: {_json(item)}" for name, item in value.items())


def _rows_with_code(arguments: dict[str, Any], outline: Outline, app_tool: str, length: int) -> Iterator[Row]:
    """A command leads. A difference follows the name of its file."""
    code, others = split_code(app_tool, arguments)
    rows = [Row(each.path, each.description, each.kind, each.text, _size(each.text)) for each in code]
    yield from (row for row in rows if row.kind == "command")
    yield from _rows(others, outline, length)
    yield from (row for row in rows if row.kind != "command")


def _rows(arguments: dict[str, Any], outline: Outline, length: int) -> Iterator[Row]:
    for name in outline.in_order(arguments):
        argument = (_step(name), arguments[name], outline.child(name))
        parts = list(islice(_parts(*argument), _ROWS_PER_ARGUMENT + 1))
        yield from (
            _row(*part, length) for part in (parts if len(parts) <= _ROWS_PER_ARGUMENT else [argument])
        )


def _parts(path: str, value: Any, outline: Outline) -> Iterator[tuple[str, Any, Outline]]:
    if value and isinstance(value, dict):
        for name in outline.in_order(value):
            yield from _parts(f"{path}.{_step(name)}", value[name], outline.child(name))
    elif isinstance(value, list) and not _is_short_list(value):
        for index, item in enumerate(value):
            yield from _parts(f"{path}[{index}]", item, outline.child(index))
    else:
        yield path, value, outline


def _is_short_list(items: list[Any]) -> bool:
    is_flat = len(items) < _LINE_LENGTH and not any(isinstance(item, dict | list) for item in items)
    return is_flat and len(_json(items)) <= _LINE_LENGTH


def _row(path: str, value: Any, outline: Outline, length: int) -> Row:
    kind, text = _shown(value, length)
    notes = [_size(text)]
    if "default" in outline.keywords and _json(outline.keywords["default"]) == _json(value):
        notes.append("default")
    return Row(path, outline.description[:300], kind, text, ", ".join(filter(None, notes)))


def _size(text: str) -> str:
    """Said only of a text that may not be in view all at once."""
    lines = text.count("\n") + 1
    return f"{lines:,} lines, {len(text):,} characters" if lines > 9 or len(text) > 800 else ""


def _shown(value: Any, length: int) -> tuple[Kind, str]:
    """A text that comes out longer than `length` may be only a start."""
    if value == MASK:
        return "secret", value
    if not isinstance(value, str):
        block = _indented(value, length) if isinstance(value, dict | list) else ""
        if len(block) > length or (block and len(_json(value)) > _LINE_LENGTH):
            return "block", block
        return "literal", _json(value)
    if "\n" in value or len(value) > _LINE_LENGTH:
        return "block", value
    # Quotes tell the text "5" from the number, and show spaces at either end.
    return "text", f'"{value}"' if _NEEDS_QUOTES.fullmatch(value) else value


def _indented(value: Any, length: int) -> str:
    """Indenting is slow, so it stops once it is past `length`."""
    parts = []
    for part in json.JSONEncoder(indent=2, ensure_ascii=False).iterencode(value):
        parts.append(part)
        if (length := length - len(part)) < 0:
            break
    return "".join(parts)


def _step(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else f'"{name}"'


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
