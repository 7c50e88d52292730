"""What the finders share. Each pattern starts with a rare character, and does bounded work where it fails."""

import re
import time
from collections.abc import Iterator
from typing import AnyStr

Span = tuple[int, int]

# Texts are scanned as one, with this between them. No pattern matches it.
BORDER = "\0"
# Of the scripts that put spaces between words. In Chinese, a number follows its label at once.
LETTER_OR_DIGIT = r"[0-9A-Za-z\xc0-\u052f]"
_STEP = 64 * 1024
_OVERLAP = 8 * 1024
_LOOK_AHEAD = 8


def matches(
    pattern: re.Pattern[AnyStr], text: AnyStr, at: int = 0, end: int | None = None
) -> Iterator[re.Match[AnyStr]]:
    """As `finditer`, but in steps, since no other thread runs during a search. None may reach past `end`."""
    end = len(text) if end is None else end
    while at < end:
        stop = at + _STEP
        found = list(pattern.finditer(text, at, min(stop + _OVERLAP, end + _LOOK_AHEAD)))
        while found and found[-1].start() >= min(stop, end):
            found.pop()
        # The last may have been cut short.
        if found and found[-1].end() > stop and (whole := pattern.match(text, found.pop().start())):
            found.append(whole)
        yield from found
        if (at := max(found[-1].end(), stop) if found else stop) < end:
            time.sleep(0)


def line_start(text: str, at: int, read: int) -> int:
    """It looks back no further than what has been `read`, and gives that place if no line starts since."""
    return max(
        read, text.rfind("\n", read, at) + 1, text.rfind("\r", read, at) + 1, text.rfind(BORDER, read, at) + 1
    )


def count_quotes(text: str) -> int:
    """Those that are not escaped."""
    return (text.replace("\\\\", "").replace('\\"', "") if "\\" in text else text).count('"')


def starts_a_word(length: int = 1) -> str:
    """Of the last characters. They may follow an escape or a colour code, or a script that has no spaces."""
    escapes = (r"\\[nrt]", r"[\[\d]m", "%[0-9A-F]{2}", r"\\x..", r"\\u....")
    choices = "|".join(f"(?<={escape}.{{{length}}})" for escape in escapes)
    return f"(?:(?<!{LETTER_OR_DIGIT}.{{{length}}})|{choices})"
