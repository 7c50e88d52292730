"""Finding card numbers and IBANs. Their checksums keep order numbers and the like in sight."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from stdnum import iban, luhn, numdb

from toolhub.core.redaction.scanning import Span, matches, starts_a_word

# Spaces and dashes of every width.
_SPACING = r" \t\xa0\xad\u2000-\u200d\u2010-\u2015\u202f\u205f\u2060\u2212\u3000\ufeff\uff0d\-"
_GAP = f"[{_SPACING}]"
# Only between the usual groups, or a column of figures and a decimal would pass for cards.
_WIDE_GAP = rf"[{_SPACING}\r\n._/]"
_JOIN = f"{_WIDE_GAP}{{1,4}}+"
_WORD_END = r"(?![^\W_])"
_IN_ONE_PIECE = rf"(?<!\d\..)\d{{12,18}}+(?:\.0)?+{_WORD_END}(?!\.\d)"
_IN_USUAL_GROUPS = (
    rf"\d{{3}}{_JOIN}(?:\d{{4}}{_JOIN}\d{{4}}{_JOIN}\d{{4}}(?:{_JOIN}\d{{3}})?"
    rf"|\d{{6}}{_JOIN}\d{{4,5}}){_WORD_END}"
)
_SPACED_ANYHOW = rf"(?<!\d[{_SPACING}.].)(?<!\+.)(?:{_GAP}{{0,3}}+\d){{12,18}}{_WORD_END}(?!-[^\W\d])"
# Both look ahead at the number, so that one which fails its checksum does not use up the next.
_CARD = re.compile(
    rf"[2-8\uff12-\uff18](?<!\d.)(?=[\d{_SPACING}\r\n._/]{{12}}){starts_a_word()}"
    rf"(?=({_IN_ONE_PIECE}|{_IN_USUAL_GROUPS}|{_SPACED_ANYHOW}))"
)
_IBAN = re.compile(
    rf"[0-9](?<![0-9].)(?=[0-9][0-9A-Za-z{_SPACING}\r\n._/]{{11}})"
    rf"(?:(?<=([A-Za-z]{{2}}).){starts_a_word(3)}|(?<=([A-Za-z]{{2}}){_GAP}.){starts_a_word(4)})"
)
_DIGITS = re.compile(r"\d+")
# The lengths that each network issues.
_ISSUED = re.compile(
    r"(?:2[2-7]|[45]\d|8[12])\d{14}|3[47]\d{13}|3[0689]\d{12,17}|35\d{14,17}|4\d{12}|4\d{18}"
    r"|(?:5[06-9]|6\d)\d{11,17}"
)


def cards(text: str) -> Iterator[Span]:
    reached, lengths = 0, dict[str, int]()
    for match in matches(_CARD, text):
        if (start := match.start()) >= reached:
            row = match[0] + match[1]
            if row not in lengths:
                lengths[row] = _card_length(row)
            if lengths[row]:
                reached = start + lengths[row]
                yield start, reached


def _card_length(row: str) -> int:
    """How much of a row of digits is a card's number. An expiry date or a code may follow it."""
    groups = _DIGITS.findall(row)
    left = row
    while len(digits := unicodedata.normalize("NFKC", "".join(groups))) > 12:
        end = left.rindex(groups[-1]) + len(groups[-1])
        if _ISSUED.fullmatch(digits) and luhn.is_valid(digits):
            return len(row) if row[end:] == ".0" else end
        left = row[: end - len(groups.pop())]
    return 0


def ibans(text: str) -> Iterator[Span]:
    for match in matches(_IBAN, text):
        group = match.lastindex or 1
        country = match[group].upper()
        if (shape := _iban_shape(country)) and (rest := shape.match(text, match.start())):
            number = country + "".join(filter(str.isalnum, rest[0]))
            if iban.is_valid(number, check_country=False):
                yield match.start(group), rest.end()


@cache
def _iban_shape(country: str) -> re.Pattern[str] | None:
    """What follows the country's letters: the check digits, and the country's own layout, such as 4!a14!n."""
    layout = re.findall(r"(\d+)!(.)", numdb.get("iban").info(country)[0][1].get("bban", ""))
    letters = {"n": "0-9", "a": "A-Za-z", "c": "0-9A-Za-z"}
    parts = "".join(f"(?:{_WIDE_GAP}{{0,4}}+[{letters[kind]}]){{{count}}}" for count, kind in layout)
    return re.compile(f"[0-9]{{2}}{parts}{_WORD_END}") if layout else None
