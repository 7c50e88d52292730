"""What the finders share. Each pattern starts with a rare character, and does bounded work where it fails."""

import re
import time
from collections.abc import Iterator

Span = tuple[int, int]

# Texts are scanned as one, with this between them. No pattern matches it.
BORDER = "\0"
_STEP = 64 * 1024
_OVERLAP = 8 * 1024


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """As `finditer`, but in steps, since no other thread runs during a search."""
    at = 0
    while at < len(text):
        stop = at + _STEP
        for match in pattern.finditer(text, at, stop + _OVERLAP):
            if match.start() >= stop:
                break
            is_whole = match.end() <= stop
            if whole := match if is_whole else pattern.match(text, match.start()):
                at = whole.end()
                yield whole
            if not is_whole:
                break
        if (at := max(at, stop)) < len(text):
            time.sleep(0)


def starts_a_word(length: int = 1) -> str:
    """Of the last characters. They may follow an escape, such as the `\\n` in an error's message."""
    return rf"(?:(?<![^\W_].{{{length}}})|(?<=\\[nrt].{{{length}}}))"
