"""Lengths of time, as people type them."""

import re

from toolhub.core.errors import InvalidInputError

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_DURATION = re.compile(rf"(\d{{1,12}}(?:\.\d+)?) *({'|'.join(_SECONDS)})")


def parse_duration(text: str) -> float:
    """Seconds, from text such as `90`, `15m` or `1.5h`."""
    if match := _DURATION.fullmatch(text.strip().lower()):
        return float(match[1]) * _SECONDS[match[2]]
    raise InvalidInputError(f"A duration looks like 90s, 15m, 1h or 7d, not {text[:50]!r}.")
