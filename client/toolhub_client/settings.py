"""The hub's address and the key. No error quotes either, since people paste one in the other's place."""

import os
import re

import httpx2

from toolhub_client.errors import ToolhubError


def hub_url(given: str | None) -> str:
    text = _setting(given, "TOOLHUB_URL", "url", "the hub's address, such as http://127.0.0.1:8000")
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise ToolhubError(
            "The hub's address (TOOLHUB_URL) must look like https://hub.example.com or "
            "http://127.0.0.1:8000, with no password or query in it.",
            "setup_failed",
        )
    return text.rstrip("/").removesuffix("/api/v1")


def hub_key(given: str | None) -> str:
    key = _setting(given, "TOOLHUB_KEY", "key", "a key from `toolhub key create NAME --role agent --app APP`")
    if not re.fullmatch(r"[!-~]+", key):
        raise ToolhubError(
            "The key (TOOLHUB_KEY) holds a space or a character that no key has.", "setup_failed"
        )
    return key


def _setting(given: str | None, variable: str, parameter: str, wanted: str) -> str:
    if value := (os.environ.get(variable, "") if given is None else given).strip():
        return value
    raise ToolhubError(f"Set {variable} to {wanted}, or give the client `{parameter}=`.", "setup_failed")
