"""Telling whether a text is an address that a hub or an upstream could have."""

from urllib.parse import urlsplit

from toolhub.core.errors import InvalidInputError

GOOGLE = "https://accounts.google.com"  # as an identity provider


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_private_channel(text: str) -> bool:
    """Whether a secret may be sent there: over https, or within this machine."""
    if not is_web_address(text):
        return False
    parts = urlsplit(text)
    return parts.scheme == "https" or parts.hostname in ("localhost", "127.0.0.1", "::1")


def hub_address(url: str) -> str:
    """Checked, and without a last slash."""
    if not is_web_address(url):
        raise InvalidInputError(f"The hub's address must look like https://tools.example.com, not {url!r}.")
    return url.rstrip("/")
