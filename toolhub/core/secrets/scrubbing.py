"""Taking a call's secrets, by their values, out of whatever quotes them."""

import heapq
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any
from urllib.parse import quote, quote_plus

from toolhub.core.secrets.masking import MASK, declared_secrets, is_secret, mask

# A shorter secret counts only as a whole word, or "1" would be cut out of every number.
_LONG = 8
_FEW = 64
_HEAD = 4
_TRIES_PER_LETTER = 4
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token) (\S+)")
_WORD_EDGES = re.compile(r"\w\w")


class Secrets:
    """The secret values of one call, to be scrubbed from what the tool says back."""

    def __init__(self, values: list[Any], inherited: "Secrets | None" = None, *, guessed: Any = None) -> None:
        """`guessed` values only have a secret's name. A short one, such as `token="USDC"`, is seldom one."""
        guesses = list(_texts(guessed))
        self._sure = _all_forms([*_texts(values), *filter(_is_no_common_word, guesses)])
        self._texts = self._sure | _all_forms(guesses)
        if inherited:
            self._sure |= inherited._sure  # noqa: SLF001 - the same class
            self._texts |= inherited._texts  # noqa: SLF001
        lengths = defaultdict(set)
        if len(self._texts) > _FEW:
            for text in self._texts:
                lengths[text[:_HEAD] if len(text) >= _HEAD else ""].add(len(text))
        self._lengths = {head: sorted(found) for head, found in lengths.items()}

    @classmethod
    def unsealed(cls, sealed: dict[str, Any]) -> "Secrets":
        return cls(sealed["secrets"], guessed=sealed.get("guessed"))

    @property
    def to_seal(self) -> dict[str, list[str]]:
        """Kept with a held call, so that an edit uncovers none of them."""
        return {"secrets": list(self._sure), "guessed": list(self._texts - self._sure)}

    def scrub_result(self, value: Any) -> Any:
        """A doubtful secret must not alter what the caller asked for."""
        return (self if self._sure == self._texts else Secrets(list(self._sure))).scrub(value)

    def scrub(self, value: Any) -> Any:
        if not self._texts:
            return value
        if isinstance(value, str):
            return self._scrub_text(value)
        if isinstance(value, list):
            return [self.scrub(item) for item in value]
        if isinstance(value, dict):
            return self._scrub_fields(value)
        return MASK if len(str(value)) >= 4 and str(value) in self._texts else value

    def _scrub_fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        scrubbed: dict[str, Any] = {}
        for name, item in fields.items():
            # A weak password such as "name" or "password" must not rename the fields.
            shown = name if is_secret(name) else self._scrub_text(name, least=_LONG)
            if shown != name and (shown in scrubbed or shown in fields):
                shown = f"{shown} ({len(scrubbed) + 1})"
            scrubbed[shown] = self.scrub(item)
        return scrubbed

    def _scrub_text(self, text: str, least: int = 1) -> str:
        if text == MASK:
            return text
        parts, position, tries = [], 0, _TRIES_PER_LETTER * len(text) + _FEW
        for start, end in self._candidates(text):
            # Secrets made to resemble each other and the text would cost their number times its length.
            if (tries := tries - 1 - (end - start) // 256) < 0:
                return MASK
            if end - start < least or text[start:end] not in self._texts:
                continue
            if end - start < _LONG and _inside_word(text, start, end):
                continue
            if start >= position:  # secrets that overlap become one mask
                parts += [text[position:start], MASK]
            position = max(position, end)
        return "".join(parts) + text[position:]

    def _candidates(self, text: str) -> Iterator[tuple[int, int]]:
        """The spans that may be secrets, from left to right."""
        if not self._lengths:
            yield from heapq.merge(*(_places(secret, text) for secret in self._texts if secret in text))
            return
        short = self._lengths.get("", ())
        for start in range(len(text)):  # one pass over the text, however many secrets there are
            for length in chain(short, self._lengths.get(text[start : start + _HEAD], ())):
                if start + length > len(text):
                    break
                yield start, start + length


class ChangingSecrets(Secrets):
    """For credentials that are renewed while something holds on to them, such as a logger."""

    def replace(self, values: list[Any]) -> None:
        vars(self).update(vars(Secrets(values)))


def find_secrets(
    arguments: Any, sensitive: Collection[str], not_sensitive: Collection[str], known: Secrets | None
) -> tuple[Any, Secrets]:
    """The arguments as they may be shown, and their secrets together with those that are `known`."""
    found: list[Any] = []
    shown = mask(arguments, sensitive, found, not_sensitive)
    if not (found or known):
        return shown, NO_SECRETS
    declared = declared_secrets(arguments, sensitive) if sensitive and found else []
    secrets = Secrets(declared, known, guessed=found)
    return secrets.scrub(shown), secrets


def _places(secret: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(secret, end)) >= 0:
        yield start, (end := start + len(secret))


def _inside_word(text: str, start: int, end: int) -> bool:
    return any(edge and _WORD_EDGES.match(text, edge - 1) for edge in (start, end))


def _is_no_common_word(text: str) -> bool:
    """Long, or mixed as a password is: no result would hold it by chance."""
    return len(text) >= _LONG or all(any(map(kind, text)) for kind in (str.islower, str.isupper, str.isdigit))


def _all_forms(texts: list[str]) -> set[str]:
    return {form for text in texts for form in _forms(text)} - {"", MASK}


def _forms(text: str) -> Iterator[str]:
    """A secret as it is, and as a repr, JSON or an address quotes it. "Bearer abc" comes back as "abc"."""
    yield from (text, repr(text)[1:-1], json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    yield from (encode(text, errors="replace") for encode in (quote, quote_plus))
    yield quote(text, safe="", errors="replace")
    if credential := _SCHEME.fullmatch(text):
        yield from _forms(credential[1])


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool) and value != MASK:
        yield str(value)


NO_SECRETS = Secrets([])  # most calls have none, and share this
