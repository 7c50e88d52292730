"""Cutting names, descriptions and queries into the terms that are matched."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex
from Stemmer import Stemmer

# Korean has spaces, but joins its particles to the word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RUNS = regex.compile(rf"(?V1)([{_UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)")
# In order: `IDs`, the `HTTP` of `HTTPServer`, `User` or a word with no capitals, `ID`, and digits.
_PARTS = regex.compile(r"\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?=\p{Lu}\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}]+|\p{Lu}+|\p{N}+")
# Accents, and the vowel points of Hebrew and Arabic. Other scripts' marks are part of the spelling.
_OPTIONAL_MARKS = regex.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_STROKED = str.maketrans("øØłŁđĐ\u0131", "oOlLdDi")
_NOT_IN_WORDS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_LONGEST_WORD = 64

# Not `on`, `off`, `up`, `all` and their like, which may be all that tells two tools apart.
_STOP_WORDS = frozenset(
    """
    a about also am an and any are as at be been being but by can could d did do does for from had has have
    he her here him his how i if in into is it its just ll m may me might my of or our please re s she should
    so some such t than that the their them then there these they this those to ve very was we were what
    when where which while who whom why will with would you your
    """.split()  # noqa: SIM905
)


def terms(text: str) -> list[str]:
    """`getUserById` gives `get`, `user`, `id` and itself. Text with no spaces gives characters and pairs."""
    found: list[str] = []
    for unspaced, word in _RUNS.findall(_unaccented(text)):
        found += _word_terms(word[:_LONGEST_WORD]) if word else _characters_and_pairs(unspaced)
    return found


def squeezed(name: str) -> str:
    """The same for `get_user`, `get-user`, `getUser` and `get user`."""
    return _NOT_IN_WORDS.sub("", _unaccented(name)).casefold()


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


@lru_cache(maxsize=20_000)
def _word_terms(word: str) -> tuple[str, ...]:
    parts = _PARTS.findall(word)
    if len(parts) > 1:
        parts.append(word)  # so that `github` finds `GitHub`
    # The stemmer leaves the plural of an abbreviation alone.
    singulars = (part[:-1] if part[-1] == "s" and part[1:-1].isupper() else part for part in parts)
    kept = [folded for part in singulars if (folded := part.casefold()) not in _STOP_WORDS]
    # A new stemmer each time, since threads must not share one.
    return tuple(Stemmer("english", 0).stemWords(kept))


def _characters_and_pairs(run: str) -> Iterator[str]:
    yield from map("".join, pairwise(run))
    # One Chinese character can be a word. One letter of Thai or kana says nothing.
    yield from (each for each in run if len(run) == 1 or "\u3400" <= each <= "\u9fff")
