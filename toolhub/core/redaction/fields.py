"""Finding named fields: the keys of objects, and whatever a text labels with the name."""

import re
from collections.abc import Iterator, Sequence

from toolhub.core.redaction.scanning import BORDER, matches, starts_a_word
from toolhub.core.redaction.tables import Tables
from toolhub.core.redaction.values import Value, Values
from toolhub.core.secrets.masking import MASK

_NO_JOINERS = str.maketrans("", "", "_- ")
_STARTS_A_NAME = re.compile(rf"(?<![A-Za-z0-9][_-]){starts_a_word(0)}")
# The name of the group that matches says how the text gives the value.
_AFTER_NAME = (
    r"""(?:(?P<key>"|\\?')\s{0,200}+(?::|=>)\s*+"""
    r"|(?P<label>[*`]{0,2}+[ \t]{0,200}+(?::=|=>|:(?!:)|=(?![=~])|\uff1a))(?:\*\*(?= ))?[ \t]*+"
    r"""|(?P<element>(?: [\w:]{1,40}+="[^"<\0]{0,200}+"){0,8}+>)"""
    r'|(?P<column>(?=["*]{0,2}+ {0,200}+[,;\t|\r\n])))'
)
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})", re.IGNORECASE)


class Fields:
    """A name matches in any case, with or without `_`, `-` and spaces: `card_holder` is `cardHolder`."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = {_plain(name): name for name in reversed(names)}
        self._pattern = re.compile(f"(?:{'|'.join(map(_in_any_form, self._names))}){_AFTER_NAME}")
        self._tags = {
            name: re.compile(rf"<(/?)(?:\w{{1,20}}:)?(?:{_in_any_form(plain)})[ >]|{BORDER}")
            for plain, name in self._names.items()
        }

    def named(self, key: str) -> str | None:
        return self._names.get(_plain(key))

    def values(self, text: str) -> Iterator[tuple[int, int, str, str]]:
        """Where each is, what to put there so that JSON stays JSON, and the name of its field."""
        values, tables, reached = Values(text), Tables(text, self.named), 0
        for match in matches(self._pattern, text):
            (at, start), form = match.span(), match.lastgroup or ""
            if at < reached or not _STARTS_A_NAME.match(text, at):
                continue
            if form == "column":
                yield from ((start, end, MASK, name) for start, end, name in tables.cells_under(at))
                continue
            if not (name := self.named(_unescaped(text[at : match.start(form)]))):
                continue
            found: Value | None
            if form == "key":
                found = values.of_key(at, start, match[form])
            elif form == "label":
                found = values.of_label(at, start, match[form])
            else:
                found = values.of_element(at, start, self._tags[name])
            if found:
                start, reached, new = found
                if text[start:reached] not in ("null", "None", "", new):
                    yield start, reached, new, name


def _unescaped(name: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), name) if "\\" in name else name


def _plain(name: str) -> str:
    return name.translate(_NO_JOINERS).lower() or name


def _spellings(letter: str) -> list[str]:
    """In either case, and as JSON may escape it."""
    cases = [each for each in dict.fromkeys((letter, letter.upper())) if len(each) == 1]
    escapes = [rf"\\u(?i:{ord(each):04x})" for each in cases if not each.isascii()]
    return [*map(re.escape, cases), *escapes]


def _in_any_form(plain: str) -> str:
    """A search is quick only if each of its choices starts with a fixed character."""
    rest = "".join(f"[_ -]?+(?:{'|'.join(_spellings(letter))})" for letter in plain[1:])
    return "|".join(first + rest for first in _spellings(plain[0]))
