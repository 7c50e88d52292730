"""Whether a path lies in a folder, judged from their text alone."""

import posixpath
import re

# A home folder, a drive, a URL, a Windows separator, and U+FFFD where a NUL was: each tool has its own way.
_UNCLEAR = re.compile(r"^$|^~|^\w+:|[\\\ufffd]")


def is_clear(path: str) -> bool:
    return not _UNCLEAR.search(path)


def within(path: str, folder: str) -> bool:
    """A folder is within itself. Where the answer depends on more than the text, it raises `ValueError`."""
    if not (is_clear(path) and is_clear(folder)):
        raise ValueError("a path is empty, has a backslash, or starts with ~, a drive or a scheme")
    if posixpath.isabs(path) != posixpath.isabs(folder):
        raise ValueError("a relative path cannot be compared with an absolute one")
    inner, outer = _steps(path), _steps(folder)
    if inner.count("..") != outer.count(".."):
        raise ValueError("a relative path leads out of the working folder, whose name is not known")
    return inner[: len(outer)] == outer


def _steps(path: str) -> list[str]:
    return [step for step in posixpath.normpath(path).split("/") if step not in ("", ".")]
