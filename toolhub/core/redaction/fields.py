"""Finding named fields: the keys of objects, and `name: value` in a text, be it JSON or not."""

import re
from collections.abc import Iterator, Sequence

from toolhub.core.redaction.scanning import BORDER, matches
from toolhub.core.secrets.masking import MASK

_NO_JOINERS = str.maketrans("", "", "_- ")
_INSIDE_A_NAME = re.compile(r"(?<!\\[nrt])(?:(?<=[^\W_])|(?<=[^\W_][_-]))")
_AFTER_NAME = r"""(?:(?P<quote>["'])\s{0,200}+:\s*+|[ \t]{0,200}+[:=][ \t]*+(?!"\s{0,200}+[,:\]}]))"""
_NOT_NULL = r"(?!(?:null|None)\b)"
# A closing mark is optional, since a text may have been cut short.
_QUOTED = r""""(?:[^"\\\0]++|\\[^\0])*+"?|'(?:[^'\\\0\n]++|\\[^\0])*+'?"""
# It runs to the end of its line, or to what would end it in a list, a call or a link.
_BARE = r"""(?:[ \t]*+(?:[^\s"\\\0,;&)\]}]|(?<=\d),(?=\d{3}\b))++)++"""
_VALUE = re.compile(rf"{_QUOTED}|(?P<opens>[\[{{])|{_BARE}")
_BRACKET = re.compile(rf"{_QUOTED}|[\[\]{{}}\0]")
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})", re.IGNORECASE)


class Fields:
    """A name matches in any case, with or without `_`, `-` and spaces: `card_holder` is `cardHolder`."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = {_plain(name): name for name in reversed(names)}
        # A search is quick only if each of its choices starts with a fixed character.
        choices = "|".join(
            f"{first}(?i:{''.join(f'[_ -]?(?:{rest})' for rest in map(_in_any_spelling, plain[1:]))})"
            for plain in self._names
            for first in _spellings(plain[0])
        )
        self._pattern = re.compile(f"(?P<name>{choices}){_AFTER_NAME}{_NOT_NULL}")

    def named(self, key: str) -> str | None:
        return self._names.get(_plain(key))

    def values(self, text: str) -> Iterator[tuple[int, int, str, str]]:
        """Where each is, what to put there so that JSON stays JSON, and the name of its field."""
        end = 0
        for match in matches(self._pattern, text):
            if match.start() < end or _INSIDE_A_NAME.match(text, match.start()):
                continue
            name = self.named(_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), match["name"]))
            if name and (value := _VALUE.match(text, start := match.end())):
                end = _end_of_brackets(text, start) if value["opens"] else value.end()
                quote = match["quote"] or (text[start] if text[start] in "\"'" else "")
                if text[start:end].strip("\"'") != MASK:
                    yield start, end, f"{quote}{MASK}{quote}", name


def _plain(name: str) -> str:
    return name.translate(_NO_JOINERS).lower() or name


def _spellings(letter: str) -> list[str]:
    """In either case, and as JSON may escape it."""
    cases = [each for each in dict.fromkeys((letter, letter.upper())) if len(each) == 1]
    escapes = [rf"\\u(?i:{ord(each):04x})" for each in cases if not each.isascii()]
    return [*map(re.escape, cases), *escapes]


def _in_any_spelling(letter: str) -> str:
    return "|".join(_spellings(letter))


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET.finditer(text, start):
        if token[0] == BORDER:
            return token.start()
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth:
            return token.end()
    return len(text)
