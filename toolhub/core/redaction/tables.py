"""Tables, in which a column is a field: CSV and Markdown in a text, and `columns` with `rows` in JSON."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from toolhub.core.redaction.scanning import BORDER, line_start
from toolhub.core.secrets.masking import MASK

Named = Callable[[str], str | None]  # gives the field that a heading names

_LINE = re.compile(r"[^\r\n\0]*+")
_RULE = re.compile(r"\r?\n[ |:+]*+--[ |:+-]*+(?![^\r\n\0])")  # under the headings of Markdown or psql
_HEADING = re.compile(r'"[^"]*+"|\ufeff?[\w .#%/$-]*+(?:(?<= )\([^()]*\))?')
_LONGEST_HEADINGS = 20_000
_BEFORE_CSV = ("\n\n", "\n\r\n", ":\n", "```\n", "```csv\n", "```tsv\n")


class Tables:
    """Those of one text. Ask from its start to its end."""

    def __init__(self, text: str, named: Named) -> None:
        self._text = text
        self._named = named
        self._read = 0

    def cells_under(self, at: int) -> Iterator[tuple[int, int, str]]:
        """If this place is in a line of headings: each cell under a field's name, with that field."""
        text = self._text
        if at < self._read:
            return
        start = line_start(text, at, self._read)
        line = _LINE.match(text, start)
        assert line
        self._read = max(line.end(), at)
        is_first = not start or text[start - 1] == BORDER
        rule = _RULE.match(text, line.end())
        if len(line[0]) > _LONGEST_HEADINGS or not (rule or is_first or text.endswith(_BEFORE_CSV, 0, start)):
            return
        mark = "|" if rule else max(",;\t|", key=line[0].count)
        headings = [cell[1] for cell in _cells(text, start, mark)]
        names = [self._named(each.strip('"*` \ufeff')) for each in headings]
        # A title is no heading of a column, and a line of prose or of code has commas too.
        if not any(names) or (len(names) == 1 and not is_first):
            return
        if rule:
            self._read = rule.end()
        elif not (headings[-1] and all(map(_HEADING.fullmatch, headings))):
            return
        yield from self._in_rows(mark, names, is_sure=bool(rule))

    def _in_rows(self, mark: str, names: list[str | None], is_sure: bool) -> Iterator[tuple[int, int, str]]:
        text, columns = self._text, [(place, name) for place, name in enumerate(names) if name]
        while text.startswith(("\n", "\r\n"), self._read):
            cells = _cells(text, text.index("\n", self._read) + 1, mark)
            is_sure = is_sure or len(cells) == len(names)
            if not is_sure or (len(cells) == 1 and (len(names) > 1 or not cells[0][1])):
                return
            self._read = cells[-1].end()
            for place, name in columns:
                if place < len(cells) and cells[place][1] not in ("", MASK):
                    yield *cells[place].span(1), name


def _cells(text: str, start: int, mark: str) -> list[re.Match[str]]:
    """Of one row."""
    cells = []
    for cell in _cell(mark).finditer(text, start):
        cells.append(cell)
        if not cell[2]:
            break
    return cells


@cache
def _cell(mark: str) -> re.Pattern[str]:
    """A cell, and the mark after it unless it is the last of its row."""
    quoted = "" if mark == "|" else r'(?:"[^"\0]*+")*+'
    return re.compile(rf" *+({quoted}(?: *+(?:\\\||[^{mark}\r\n\0 ])++)*+) *+([{mark}])?")


def without_columns(table: dict[str, Any], named: Named, hide: Callable[[str, Any], Any]) -> dict[str, Any]:
    """For a table such as `db_query` gives."""
    columns, rows = table["columns"], table.get("rows")
    if not (isinstance(columns, list) and isinstance(rows, list)):
        return table
    headings = (each.get("name") if isinstance(each, dict) else each for each in columns)
    places = {place: name for place, each in enumerate(headings) if (name := named(str(each)))}
    rows = [
        [hide(places[place], cell) if place in places else cell for place, cell in enumerate(row)]
        if places and isinstance(row, list)
        else row
        for row in rows
    ]
    return table | {"rows": rows}
