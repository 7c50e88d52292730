"""Finding keys and tokens by the formats that their issuers publish."""

import re
from collections.abc import Iterator

from toolhub.core.redaction.scanning import Span, matches, starts_a_word

_WORD = "[A-Za-z0-9]"
_TOKEN = "[A-Za-z0-9_-]"

# The ways in which a key may begin, and what follows.
_FORMATS = {
    "thk_": "[0-9a-f]{48}",  # Toolhub
    "tha_ thr_ thc_": rf"[0-9a-f]{{32}}\.[0-9]{{1,12}}\.[0-9a-f]{{8}}\.{_TOKEN}{{43}}",  # its OAuth tokens
    "ghp_ gho_ ghu_ ghs_ ghr_ hf_ npm_ gsk_ shpat_ shpss_ dop_v1_": f"{_WORD}{{30,}}+",
    "github_pat_": "[A-Za-z0-9_]{22,}+",
    "sk_live_ sk_test_ rk_live_ rk_test_": f"{_WORD}{{10,}}+",  # Stripe
    "whsec_": "[A-Za-z0-9+/]{24,}+=*",
    # OpenAI and Anthropic, but not a few words with dashes between them.
    "sk-": f"(?=[a-z_-]{{0,40}}+[0-9A-Z]|(?:[a-z0-9]{{1,8}}+-){{0,2}}[a-z]{{20}}){_TOKEN}{{20,}}+",
    "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-": f"{_TOKEN}{{10,}}+",  # Slack
    "https://hooks.slack.com/": "[a-z]{1,20}+/[A-Za-z0-9/]{20,}+",
    "glpat- GOCSPX- ya29.": f"{_TOKEN}{{20,}}+",  # GitLab, Google
    "AIza": f"{_TOKEN}{{35,}}+",
    "pypi-": f"AgE{_TOKEN}{{30,}}+",
    "AKIA ASIA": f"[A-Z0-9]{{16}}(?!{_WORD})",  # AWS
    "SG.": rf"{_TOKEN}{{16,64}}+\.{_TOKEN}{{16,}}+",  # SendGrid
    "eyJ": rf"(?<![_-]...){_TOKEN}{{8,}}+\.{_TOKEN}{{2,}}+\.{_TOKEN}*+",  # a JSON web token
    "-----BEGIN": (
        r" [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[A-Za-z0-9+/=:,\s]++|\\++[nr]|-(?!-))*+"
        "(?:-----END [A-Z ]{1,40}+-----)?"
    ),
}


def _patterns() -> Iterator[tuple[str, re.Pattern[str]]]:
    """Beginnings that end in the same mark share a search, which stops at that mark and looks back."""
    shared: dict[str, list[str]] = {}
    for beginnings, rest in _FORMATS.items():
        for beginning in beginnings.split():
            mark = beginning[-1] if beginning[-1] in "_-" else beginning
            look_back = f"(?<=({re.escape(beginning)})){starts_a_word(len(beginning))}"
            shared.setdefault(mark, []).append(look_back + rest)
    for mark, formats in shared.items():
        is_long = "(?<=[a-zX1].)(?=[A-Za-z0-9_+/-]{10})" if len(mark) == 1 else ""
        yield mark, re.compile(f"{re.escape(mark)}{is_long}(?:{'|'.join(formats)})")


_PATTERNS = list(_patterns())


def keys(text: str) -> Iterator[Span]:
    for mark, pattern in _PATTERNS:
        for match in matches(pattern, text) if mark in text else ():
            yield match.start(match.lastindex or 0), match.end()
