"""Choosing tools by their names, and by patterns such as `git__*`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from toolhub.core.errors import UnknownToolError
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.visible import visible_tools


def is_pattern(text: str) -> bool:
    """No tool's name holds any of these."""
    return any(mark in text for mark in "*?[")


def expanded(catalog: Catalog, reader: Caller, wanted: Iterable[str]) -> list[str]:
    """Names stay as they are. A pattern gives the declared tools that the reader sees, and must give one."""
    known = [name for name, entry in visible_tools(catalog, reader).items() if entry.declaration]
    names = []
    for text in dict.fromkeys(wanted):
        found = [name for name in known if fnmatchcase(name, text)] if is_pattern(text) else [text]
        if not found:
            raise UnknownToolError(f"No tool matches the pattern {text!r}, so nothing was changed.")
        names += found
    return list(dict.fromkeys(names))
