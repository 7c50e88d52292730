"""Naming the first of many things in a sentence."""

from collections.abc import Sequence


def listed(names: Sequence[str], most: int = 20, separator: str = ", ") -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + rest
