"""Finding mail addresses."""

import re
from collections.abc import Iterator

from toolhub.core.redaction.scanning import Span, matches

_LONGEST_NAME = 128
_DOMAIN = (
    r"(?=((?!\dx\.(?:png|jpe?g|webp|gif|svg)\b)(?:[\w-]{1,63}+\.){1,8}"
    r"(?:xn--[a-z\d]+|[A-Za-z]{2,24}+|[^\W\d_]{2,24}+)))"
)
# `%40` is the sign in a link.
_SIGNS = [re.compile(sign + _DOMAIN) for sign in ("@", "%40")]
# Read backwards from the sign. It stops short of an escape, such as the `\n` in an error's message.
_NAME = re.compile(r"[\w.%+'-]*(?![nrt]\\)\w")


def addresses(text: str) -> Iterator[Span]:
    for pattern in _SIGNS:
        for match in matches(pattern, text):
            sign = match.start()
            if name := _NAME.match(text[max(sign - _LONGEST_NAME, 0) : sign][::-1]):
                yield sign - name.end(), match.end(1)
