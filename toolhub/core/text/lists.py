"""Lists as people read and type them."""

import csv
from collections.abc import Iterable, Sequence

from toolhub.core.errors import TooLargeError

_LONGEST = 100_000  # within what `csv` takes in one field


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 20, separator: str = ", ") -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + rest


def from_commas(text: str) -> list[str]:
    """The distinct names in `a, b`. One that holds a comma, as a directory's group may, stands in quotes."""
    if len(text) > _LONGEST:
        raise TooLargeError(f"The list is longer than the limit of {_LONGEST:,} characters.")
    names = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def with_commas(names: Iterable[str]) -> str:
    return ", ".join(
        '"{}"'.format(name.replace('"', '""')) if set(name) & set(',"') else name for name in names
    )
