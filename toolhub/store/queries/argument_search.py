"""Looking for text in the arguments as they are stored, which is with their secrets masked.

There is no index, which every call would pay for. A search reads back through the calls until its time is up.
"""

import re
import time
import unicodedata
from collections.abc import Iterator
from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.lookups import IContains

from toolhub.core import limits
from toolhub.core.values.jsonvalues import compact
from toolhub.store.models import Call
from toolhub.store.queries.paging import Page

_COLUMNS = ("arguments", "original_arguments")
# A slice of calls grows while it is read quickly, and stays small where the arguments are large.
_FEWEST_ROWS, _MOST_ROWS = 4, 2048
_SLICE_SECONDS = 0.02
_MOST_CANDIDATES = 64  # in memory at once


def ids_with_text(text: str, walked: QuerySet[Call], wanted: QuerySet[Call], limit: int) -> Page[str]:
    """Those of `wanted`, which are among `walked`: calls that one index gives, newest first."""
    text, deadline = _folded(text), time.monotonic() + limits.SEARCH_SECONDS
    found: list[str] = []
    for candidates, floor in _slices(walked, wanted.filter(_may_hold(text))):
        found += [call_id for call_id, *values in candidates if _holds(values, text)]
        if len(found) > limit:
            return Page(found[:limit], found[limit - 1])
        if floor and time.monotonic() > deadline:
            return Page(found, floor)
    return Page(found)


def _slices(walked: QuerySet[Call], candidates: QuerySet[Call]) -> Iterator[tuple[list[Any], str]]:
    """Each with the id that it reaches back to. The last has none."""
    before, rows = Q(), _FEWEST_ROWS
    while True:
        began = time.monotonic()
        floor = next(iter(walked.filter(before).values_list("id", flat=True)[rows - 1 : rows]), "")
        found = list(candidates.filter(before, id__gte=floor).values_list("id", *_COLUMNS)[:_MOST_CANDIDATES])
        if len(found) == _MOST_CANDIDATES:
            floor = found[-1][0]
        yield found, floor
        if not floor:
            return
        before, is_quick = Q(id__lt=floor), time.monotonic() - began < _SLICE_SECONDS
        rows = min(rows * 2, _MOST_ROWS) if is_quick else max(rows // 4, _FEWEST_ROWS)


def _may_hold(text: str) -> Q:
    """Stored JSON escapes all but ASCII, so the database can ignore the case only of that."""
    longest = max(re.split(r"[^\0-\x7f]", text), key=len)
    parts = [compact(longest)[1:-1], "" if text.isascii() else "\\u"]
    tests = [Q(*(IContains(F(column), part) for part in parts if part)) for column in _COLUMNS]
    return tests[0] | tests[1]


def _holds(value: Any, text: str) -> bool:
    if isinstance(value, dict):
        return _holds([*value, *value.values()], text)
    if isinstance(value, list):
        return any(_holds(each, text) for each in value)
    return value is not None and text in _folded(value if isinstance(value, str) else compact(value))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
