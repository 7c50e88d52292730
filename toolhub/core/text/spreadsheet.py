"""CSV that a spreadsheet opens as data, whatever a model or a tool put in it."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any

from toolhub.core.values.jsonvalues import storable

BOM = "\ufeff"  # without it, Excel does not read a file as UTF-8

# Spreadsheets skip leading blanks, and some read the full-width signs as the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def cell(value: Any) -> str:
    """None is empty, text that could run as a formula gets a leading apostrophe, and the rest is JSON."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return storable(json.dumps(value, ensure_ascii=False))
    return storable(f"'{value}" if _FORMULA.match(value) else value)


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue()
