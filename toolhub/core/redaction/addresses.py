"""Finding mail addresses."""

import re
from collections.abc import Iterator

from toolhub.core.redaction.scanning import Span, matches

_LONGEST_NAME = 128
_DOMAIN = (
    # Neither `icon@2x.png`, `react@18.2.0.tgz` nor the remote `git@example.com:shop.git` is one.
    r"(?!\dx\.(?:png|jpe?g|webp|gif|svg)\b|\d++\.\d++\.|(?<=\bgit@)[\w.-]{1,99}+[:/]\w)"
    r"(?=((?:[\w-]{1,63}+\.){1,8}"
    r"(?:xn--[a-z\d]+|[A-Za-z]{2,24}+|[^\W\d_]{2,24}+)))"
)
# `%40` is the sign in a link.
_SIGNS = [re.compile(sign + _DOMAIN) for sign in ("@", "%40")]
# Read backwards from the sign. It stops short of an escape, such as the `\n` in an error's message, of a
# colour code, and of Chinese words before a Latin name.
_NO_ESCAPE = r"(?![nrt]\\)(?!m[\d;]{0,20}+\[\x1b)(?![\d;]{1,20}+\[\x1b)"
_NAME = re.compile(rf"(?=[\0-\u052f])[\dA-Za-z\xc0-\u052f_.%+'-]*{_NO_ESCAPE}\w(?<=[\0-\u052f])|\w[\w.+-]*")


def addresses(text: str) -> Iterator[Span]:
    for pattern in _SIGNS:
        for match in matches(pattern, text):
            sign = match.start()
            if name := _NAME.match(text[max(sign - _LONGEST_NAME, 0) : sign][::-1]):
                yield sign - name.end(), match.end(1)
