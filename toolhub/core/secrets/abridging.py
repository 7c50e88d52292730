"""Keeping only the start of a large JSON value. Each gap holds `MASK`, so that what-if sees it as erased."""

from typing import Any

from toolhub.core import limits
from toolhub.core.secrets.masking import MASK


def abridge(value: Any) -> Any:
    """A value of the same type. One that is small enough comes back equal; a large one is not read whole."""
    return _Room().fill(value)


class _Room:
    def __init__(self) -> None:
        self._left = limits.REFUSED_LENGTH

    def fill(self, value: Any) -> Any:
        self._left -= 2  # its quotes, brackets or comma
        if isinstance(value, dict):
            return self._fields(value)
        if isinstance(value, list):
            return self._items(value)
        if isinstance(value, str) and len(value) > limits.REFUSED_TEXT_LENGTH:
            value = f"{value[: limits.REFUSED_TEXT_LENGTH]}…{MASK}"
        self._left -= len(str(value))
        return value

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        for name, item in fields.items():
            if self._left <= 0:
                return kept | {MASK: MASK}
            short_name = self.fill(name)
            kept[short_name] = self.fill(item)
        return kept

    def _items(self, items: list[Any]) -> list[Any]:
        kept: list[Any] = []
        for item in items:
            if self._left <= 0:
                return [*kept, MASK]
            kept.append(self.fill(item))
        return kept
