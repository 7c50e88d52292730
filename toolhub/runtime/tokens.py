"""OAuth's codes and tokens. Each is a signed name and number, so that none is stored or looked up."""

import secrets
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from django.conf import settings
from django.core.signing import BadSignature, Signer


class TokenKind(StrEnum):
    """The values are what the tokens begin with."""

    ACCESS = "tha_"  # of a key's hash, and the second at which it expires
    REFRESH = "thr_"  # of a consent's id, and how many exchanges came before
    CODE = "thc_"  # the same


class Token(NamedTuple):
    name: str
    number: int


def signed(kind: TokenKind, name: str, number: int) -> str:
    """Its random part makes it differ from one that was issued in the same second."""
    return kind + _signer(kind, settings.TOOLHUB_URL).sign(f"{name}.{number}.{secrets.token_hex(4)}")


def read_token(kind: TokenKind, text: str) -> Token | None:
    """None unless this hub signed it, at the address that it has now."""
    try:
        return _verified(kind, text, settings.TOOLHUB_URL) if text.startswith(kind) else None
    except BadSignature:
        return None


@lru_cache(maxsize=4096)
def _verified(kind: TokenKind, text: str, audience: str) -> Token:
    name, number, _ = _signer(kind, audience).unsign(text.removeprefix(kind)).split(".")
    return Token(name, int(number))


def _signer(kind: TokenKind, audience: str) -> Signer:
    return Signer(sep=".", salt=f"toolhub.oauth {kind} {audience}")
