"""Quoting a tool's words to a chat or a mailbox, where they must become no link, mention or markup."""

import re

from toolhub.core.text.invisible import spelled_out
from toolhub.core.values.jsonvalues import shorten

_DEFUSED = [
    # A host name needs no scheme to be linked, and markup or a wide dot does not stop that.
    (r"(?<=www)\.|(?<=\S)\.(?=[*_~`]*[^\W\d_])|(?<=\S)[\u3002\uff0e\uff61](?=[a-z])", "[.]"),
    (r"(?<=\d)\.(\d+)\.(\d+)\.(?=\d)", r"[.]\1[.]\2[.]"),
    (r":(?=//)|(?<=[a-z]{2}):(?=\S)", "[:]"),  # also mailto:, tel: and each app's own scheme
    (r"(?<!\[:\])/(?=/[^\s/])", "[/]"),
    (r"(?<![\w:\\])\\(?=\\\w)", r"[\\]"),  # a Windows share
    (r"\]\(", "] ("),  # a Markdown link
    (r"<(?=\S)", "\N{FULLWIDTH LESS-THAN SIGN}"),  # HTML, and Slack's <!channel>
    ("@", "\N{FULLWIDTH COMMERCIAL AT}"),
]


def inert(text: str) -> str:
    """One short line."""
    line = spelled_out(shorten(" ".join(text.split()), 300))
    for pattern, replacement in _DEFUSED:
        line = re.sub(pattern, replacement, line, flags=re.IGNORECASE)
    return line
