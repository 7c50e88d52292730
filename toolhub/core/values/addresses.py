"""Telling whether a text is an address that a hub or an upstream could have."""

from urllib.parse import urlsplit


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
