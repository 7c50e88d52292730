"""Two definitions of a tool, set side by side for a person to review."""

import json
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

from toolhub.core.upstreams.definitions import PINNED, Json

_CONTEXT = 3
_MOST_ALIGNED = 2000  # lines; aligning takes quadratic time, so longer texts are shown whole


class Line(NamedTuple):
    """None is no line on that side. With None on both, unchanged lines are left out here."""

    before: str | None
    after: str | None


def differences(before: Json | None, after: Json) -> dict[str, list[Line]]:
    """The parts that differ. No changed line is ever left out or cut."""
    sides = {part: (_lines((before or {}).get(part)), _lines(after.get(part))) for part in PINNED}
    return {part: _aligned(old, new) for part, (old, new) in sides.items() if old != new}


def _lines(value: Any) -> list[str]:
    if value is None:
        return []
    text = (
        value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)
    )
    return text.split("\n")


def _aligned(old: list[str], new: list[str]) -> list[Line]:
    if len(old) + len(new) > _MOST_ALIGNED:
        return [Line(*pair) for pair in zip_longest(old, new)]
    lines: list[Line] = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        if lines:
            lines.append(Line(None, None))
        for _, old_start, old_end, new_start, new_end in group:
            lines += [Line(*pair) for pair in zip_longest(old[old_start:old_end], new[new_start:new_end])]
    return lines
