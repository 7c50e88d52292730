"""Lengths of time, as people type them."""

import re

from toolhub.core.errors import InvalidInputError

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
_DURATION = re.compile(rf"(\d{{1,12}}(?:\.\d+)?) *({'|'.join(_SECONDS)})")


def parse_duration(text: str) -> float:
    """Seconds, from text such as `90`, `15m` or `1.5h`."""
    if match := _DURATION.fullmatch(text.strip().lower()):
        return float(match[1]) * _SECONDS[match[2]]
    raise InvalidInputError(f"A duration looks like 90s, 15m, 1h or 7d, not {text[:50]!r}.")


def duration_in_words(seconds: float, *, roughly: bool = False) -> str:
    """As in `an hour` or `2 minutes 30 seconds`. `roughly` keeps only the two largest units."""
    counts = []
    for unit, size in _UNITS:
        count, seconds = divmod(seconds, size) if size > 1 else (seconds, 0)
        if count:
            counts.append((count, unit))
    if len(counts) == 1 and counts[0][0] == 1:
        return "an hour" if counts[0][1] == "hour" else f"a {counts[0][1]}"
    words = [f"{count:,g} {unit}{'s' * (count != 1)}" for count, unit in counts]
    return " ".join(words[: 2 if roughly else None]) or "no time"
