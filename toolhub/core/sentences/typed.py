"""Values as people type them, and the text that would give a value again."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress

from toolhub.core.errors import InvalidInputError
from toolhub.core.sentences.sentence import Kind, Value

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,' \u00a0\u202f])\d{3}((?P=mark)\d{3})*(\.\d+)?", re.ASCII)
_POINT_OR_THOUSAND = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}", re.ASCII)
_WITH_A_COMMA = re.compile(r"[+-]?[\d.]*,[\d.,]+", re.ASCII)
_CURLY = r"[“„][^“”„]*[”“]"  # phones and word processors put these in place of straight quotes
_IN_QUOTES = rf"(?:{_QUOTED}|{_CURLY})(?=\s*(?:,|$))"
_ITEM = re.compile(rf"\s*({_IN_QUOTES}|{_GROUPED.pattern}(?=\s*(?:,|$))|[^,]*)\s*(?:,|$)", re.ASCII)
_BARE_ITEM = re.compile(rf"\s*({_IN_QUOTES}|[^,]*)\s*(?:,|$)")


def number(typed: str) -> int | float:
    """Such as `1,000` or `2.5`. What is another number in another country is refused."""
    text = typed.strip().replace("\u2212", "-")
    if _POINT_OR_THOUSAND.fullmatch(text):
        raise InvalidInputError(
            f"{text} can be read in two ways. Write {text.replace('.', '')}, or {text}0 for the fraction."
        )
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    if _WITH_A_COMMA.fullmatch(text):
        raise InvalidInputError(
            f"{text[:60]} can be read in two ways. Write 1,000 for a thousand, and 1.5 with a point."
        )
    if not _PLAIN.fullmatch(text) or not math.isfinite(float(text)):
        raise InvalidInputError(f"{typed.strip()[:60]!r} is not a number.")
    is_whole = text.lstrip("+-").isdecimal() and len(text) < 25 and abs(int(text)) < 2**63
    return int(text) if is_whole else float(text)


def value(typed: str, kind: Kind | None) -> Value:
    """Text in double quotes is exactly that text. With no `kind`, 5 is a number and true is true."""
    text = typed.strip()
    if kind == "number":
        return number(text)
    if re.fullmatch(_QUOTED, text):
        with suppress(ValueError):
            return str(json.loads(text))
        return text[1:-1]  # its backslashes are a Windows path's
    if re.fullmatch(_CURLY, text):
        return text[1:-1]
    if kind == "text":
        return text
    if text in ("true", "false"):
        return text == "true"
    is_number = _PLAIN.fullmatch(text) or _GROUPED.fullmatch(text)
    return number(text) if is_number and not re.match(r"0\d|\+", text) else text


def values(typed: str, kind: Kind | None) -> list[Value]:
    """With commas between them."""
    found = [each for each in (_BARE_ITEM if kind == "text" else _ITEM).finditer(typed) if each[1].strip()]
    if kind != "text" and _may_be_parted_otherwise(typed, found):
        raise InvalidInputError(
            f"{typed.strip()[:60]} can be one number or several. Put a comma and a space between values, "
            "and write each like 1000 or 1.5."
        )
    return [value(each[1], kind) for each in found]


def _may_be_parted_otherwise(typed: str, items: list[re.Match[str]]) -> bool:
    if re.search(r",\s", typed):  # that is what parts them, so the comma in 1,5 does not
        return any(re.fullmatch(r"\d,\d", typed[each.end() - 2 : each.end() + 1]) for each in items)
    return any(each["mark"] not in (None, "'") for each in items)


def as_typed(one: Value, kind: Kind | None, *, in_a_list: bool = False) -> str:
    if isinstance(one, str):
        with suppress(InvalidInputError):
            if (
                one
                and one.isprintable()
                and value(one, kind) == one
                and not (in_a_list and {*one} & {*',"“„'})
            ):
                return one
    if isinstance(one, str | bool):
        return json.dumps(one, ensure_ascii=False)
    whole = int(one) if one == int(one) and abs(one) <= 2**53 else one
    text = repr(whole) if in_a_list else f"{whole:,}"
    return text + "0" * bool(_POINT_OR_THOUSAND.fullmatch(text))


def all_as_typed(several: Sequence[Value], kind: Kind | None) -> str:
    return ", ".join(as_typed(each, kind, in_a_list=True) for each in several)
