"""Telling whether a text is an address that a hub or an upstream could have."""

from urllib.parse import urlsplit

from toolhub.core.errors import InvalidInputError


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def hub_address(url: str) -> str:
    """Checked, and without a last slash."""
    if not is_web_address(url):
        raise InvalidInputError(f"The hub's address must look like https://tools.example.com, not {url!r}.")
    return url.rstrip("/")
