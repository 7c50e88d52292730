"""Finding card numbers and IBANs. Their checksums keep order numbers and the like in sight."""

import re
import string
from collections.abc import Iterator
from functools import cache
from itertools import chain

from stdnum import numdb

from toolhub.core.redaction.scanning import LETTER_OR_DIGIT, Span, matches, starts_a_word

# Spaces and dashes of every width.
_SPACING = r" \t\xa0\xad\u2000-\u200d\u2010-\u2015\u202f\u205f\u2060\u2212\u3000\ufeff\uff0d\-"
_GAP = f"[{_SPACING}]"
# Only between the usual groups, or a column of figures and a decimal would pass for cards.
_WIDE_GAP = rf"[{_SPACING}\r\n._/]"
_JOIN = f"{_WIDE_GAP}{{1,12}}+"
_WORD_END = f"(?!{LETTER_OR_DIGIT})"
_IN_ONE_PIECE = rf"(?<!\d\..)\d{{12,18}}+(?:\.0)?+{_WORD_END}(?!\.\d)"
_IN_USUAL_GROUPS = (
    rf"\d{{3}}{_JOIN}(?:\d{{4}}{_JOIN}\d{{4}}{_JOIN}\d{{4}}(?:{_JOIN}\d{{3}})?"
    rf"|\d{{6}}{_JOIN}\d{{4,5}}){_WORD_END}"
)
# Only a whole row of digits, or a part of a UUID or of any list of numbers would do. An expiry may follow.
_SPACED_ANYHOW = (
    rf"(?<!\d[{_SPACING}.].)(?<!\d{_GAP}{{2}}.)(?<!\+.)(?<![\da-fA-F]{{4}}-.)(?:{_GAP}{{0,12}}+\d){{12,18}}"
    rf"{_WORD_END}(?!-\w|\.\d|{_GAP}{{1,12}}+\d(?!\d/\d\d))"
)
# It looks ahead at the number, so that one which fails its checksum does not use up the next.
_CARD = re.compile(
    rf"[2-8](?=[0-9{_SPACING}\r\n._/]{{12}}){starts_a_word()}"
    rf"(?=({_IN_USUAL_GROUPS}|{_IN_ONE_PIECE}|{_SPACED_ANYHOW}))",
    re.ASCII,
)
_COUNTRY = re.compile(rf"(?:{starts_a_word(0)}|(?<=IBAN))([A-Za-z]{{2}}){_GAP}?")
# A search for a fixed text is many times quicker than one for any digit. So the first search is in an outline
# of the text, with one byte for each character and one mark for each kind. `?` is whatever is not ASCII.
_GAP_BYTES = b" \t-\r\n._/?"
_AS_FIGURES = bytes(ord("0" if byte in _GAP_BYTES + b"0123456789" else "x") for byte in range(256))
_AS_KINDS = bytes.maketrans(string.ascii_letters.encode() + b"123456789\t-?", b"a" * 52 + b"0" * 9 + b"   ")
_SHORTEST_CARD = b"0" * 13
_IBAN_STARTS = [re.compile(rb"aa00"), re.compile(rb"aa 00(?<![^\\0]aaa 00)")]
_STRETCH = 128
_FULL_WIDTH_DIGITS = {chr(0xFF10 + digit): str(digit) for digit in range(10)}
_NO_DIGITS = re.compile(r"\D+")
_SECURITY_CODE = re.compile(r"\D++\d{3}\Z")
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")
_LETTERS_AS_NUMBERS = {ord(letter): str(int(letter, 36)) for letter in string.ascii_letters}
# The lengths that each network issues.
_ISSUED = re.compile(
    r"(?:2[2-7]|[45]\d|8[12])\d{14}|3[47]\d{13}|3[0689]\d{12,17}|35\d{14,17}|4\d{12}|4\d{18}"
    r"|(?:5[06-9]|6\d)\d{11,17}"
)


def cards(text: str) -> Iterator[Span]:
    for wide, digit in _FULL_WIDTH_DIGITS.items() if not text.isascii() else ():
        text = text.replace(wide, digit)
    reached, lengths = 0, dict[str, int]()
    for match in _among_figures(text):
        start, end = match.start(), match.end(1)
        if start >= reached:
            if (length := lengths.get(row := text[start:end])) is None:
                length = lengths[row] = _card_length(row)
            if length and not ("\n" in row and _is_in_a_column(text, start, end)):
                reached = start + length
                yield start, reached


def _among_figures(text: str) -> Iterator[re.Match[str]]:
    outline, end = text.encode("ascii", "replace").translate(_AS_FIGURES), 0
    while (start := outline.find(_SHORTEST_CARD, end)) >= 0:
        if (end := outline.find(b"x", start + _STRETCH)) < 0:
            end = len(text)
        yield from matches(_CARD, text, start, end)


def _card_length(row: str) -> int:
    """How much of a row of digits is a card's number."""
    number = row.removesuffix(".0")
    if _is_card(number):
        return len(row)
    code = None if number.isdigit() else _SECURITY_CODE.search(number)
    return code.start() if code and _is_card(number[: code.start()]) else 0


def _is_card(number: str) -> bool:
    digits = _NO_DIGITS.sub("", number)
    if not _ISSUED.fullmatch(digits):
        return False
    # Luhn's checksum, at a tenth of what the library's costs.
    codes = digits.encode()
    return not (sum(codes[::-2]) + sum(codes[-2::-2].translate(_DOUBLED)) - ord("0") * len(codes)) % 10


def _is_in_a_column(text: str, start: int, end: int) -> bool:
    """Four lines out of a longer column of figures."""
    beside = text[max(start - 12, 0) : start].rstrip()[-1:], text[end : end + 12].lstrip()[:1]
    return text.count("\n", start, end) > 1 and any(map(str.isdigit, beside))


def ibans(text: str) -> Iterator[Span]:
    outline = text.encode("ascii", "replace").translate(_AS_KINDS)
    for found in chain.from_iterable(matches(pattern, outline) for pattern in _IBAN_STARTS):
        if not (start := _COUNTRY.match(text, found.start())):
            continue
        country = start[1].upper()
        if (shape := _iban_shape(country)) and (rest := shape.match(text, start.end())):
            number = "".join(filter(str.isalnum, rest[0]))
            if int(f"{number[2:]}{country}{number[:2]}".translate(_LETTERS_AS_NUMBERS)) % 97 == 1:
                yield start.start(), rest.end()


@cache
def _iban_shape(country: str) -> re.Pattern[str] | None:
    """What follows the country's letters: the check digits, and the country's own layout, such as 4!a14!n."""
    layout = re.findall(r"(\d+)!(.)", numdb.get("iban").info(country)[0][1].get("bban", ""))
    letters = {"n": "0-9", "a": "A-Za-z", "c": "0-9A-Za-z"}
    parts = "".join(f"(?:{_WIDE_GAP}{{0,12}}+[{letters[kind]}]){{{count}}}" for count, kind in layout)
    return re.compile(f"[0-9]{{2}}{parts}{_WORD_END}") if layout else None
