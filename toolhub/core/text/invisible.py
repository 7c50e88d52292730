"""Characters that hide text, or change the order in which it reads."""

import unicodedata
from functools import cache
from itertools import groupby

import regex

# Tabs, line breaks, plain spaces and the selector that colours an emoji are what they seem.
HIDDEN = regex.compile(
    r"(?V1)((?:[[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc]--[ \t\n]]"
    r"(?<!\p{Extended_Pictographic}\ufe0f)(?<!\r(?=\n)))+)"
)
_TAGS = range(0xE0020, 0xE007F)  # an invisible copy of ASCII


def hides(text: str) -> bool:
    # Most long texts are plain ASCII, which this clears many times faster than the pattern does.
    is_plain = text.isascii() and text.replace("\n", "").replace("\t", "").isprintable()
    return not is_plain and bool(HIDDEN.search(text))


def codes(run: str) -> str:
    """A run of hidden characters in writing: `U+200B`, with a count when it repeats."""
    if any(ord(each) in _TAGS for each in run):
        return "hidden text: " + "".join(map(_untagged, run))
    counted = ((ord(character), len(list(repeats))) for character, repeats in groupby(run))
    return " ".join(
        f"U+{code:04X}" + (f"\N{MULTIPLICATION SIGN}{count}" if count > 1 else "") for code, count in counted
    )


def names(run: str) -> str:
    return ", ".join(dict.fromkeys(unicodedata.name(each, "control character").lower() for each in run[:5]))


def spelled_out(text: str) -> str:
    """Plain text in which each hidden character can be seen."""
    written = cache(lambda run: f"⟨{codes(run)}⟩")
    return HIDDEN.sub(lambda found: written(found[0]), text)


def _untagged(character: str) -> str:
    code = ord(character)
    return chr(code - 0xE0000) if code in _TAGS else f" U+{code:04X} "
