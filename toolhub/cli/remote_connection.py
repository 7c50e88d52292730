"""The hub at TOOLHUB_URL, reached over HTTP with TOOLHUB_KEY."""

import os
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

import httpx2

from toolhub.cli.connection import Connection, Json
from toolhub.core import limits
from toolhub.core.errors import (
    InvalidInputError,
    RefusalError,
    SetupFailedError,
    UnauthorizedError,
    UnavailableError,
)
from toolhub.core.history.status import OPEN, Status
from toolhub.core.values.addresses import is_web_address

# A what-if takes up to 20 s, and a large import some more.
_TIMEOUT = httpx2.Timeout(120, connect=10)
_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL)


class RemoteConnection(Connection):
    program = "toolhub --remote"

    def __init__(self) -> None:
        url, key = (os.environ.get(name, "").strip() for name in ("TOOLHUB_URL", "TOOLHUB_KEY"))
        if not url:
            raise SetupFailedError("--remote needs TOOLHUB_URL, such as https://tools.example.com.")
        if not is_web_address(url) or any(sign in url for sign in "@?#"):
            # It is not repeated, since it may hold a password.
            raise SetupFailedError("TOOLHUB_URL must look like https://tools.example.com.")
        if not key:
            raise SetupFailedError("--remote needs TOOLHUB_KEY. An admin makes one on the hub's Keys page.")
        if not (key.isascii() and key.isprintable()):
            raise SetupFailedError("TOOLHUB_KEY has a character that no key has.")
        self._url = url.rstrip("/").removesuffix("/api/v1").removesuffix("/mcp")
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def _exchange(self, method: str, path: str, query: Json, content: bytes) -> tuple[int, bytes]:
        url = f"{self._url}/api/v1/{quote(path)}"
        try:
            reply = httpx2.request(
                method, url, params=query, content=content, headers=self._headers, timeout=_TIMEOUT
            )
        except _NOT_SENT as error:
            raise UnavailableError(f"Cannot reach {self._url}: {_cause(error)}. Check TOOLHUB_URL.") from None
        except OSError as error:  # httpx2 wraps the network's own
            raise SetupFailedError(
                f"Cannot read the certificates in SSL_CERT_FILE: {_cause(error)}."
            ) from None
        except httpx2.RequestError as error:
            doubt = "" if method == "GET" else " The command may or may not have taken effect."
            raise UnavailableError(f"No answer came from {self._url}: {_cause(error)}.{doubt}") from None
        # Any site can answer 200, which must not pass for a pause.
        if "Toolhub-API" not in reply.headers:
            raise UnavailableError(f"{self._url} answered {reply.status_code}, {_not_a_hub(reply)}")
        if reply.status_code == 401:
            raise UnauthorizedError(f"{self._url} refuses TOOLHUB_KEY. {reply.json()['detail']}")
        return reply.status_code, reply.content

    def call(self, request: Mapping[str, Any], key: str | None, on_pending: Callable[[Json], None]) -> Json:
        if key is not None:
            if not (key.isascii() and key.isprintable() and key == key.strip()):
                raise InvalidInputError("With --remote, an idempotency key must be printable ASCII.")
            self._headers["Idempotency-Key"] = key
        try:
            call: Json = self.send("POST", "calls", body={**request, "wait": 0})
        except RefusalError as refusal:
            if not refusal.call_id:
                raise
            call = self.send("GET", "calls", refusal.call_id)
        if call["status"] == Status.PENDING:
            on_pending(call)
        replayed = call["replayed"]
        while call["status"] in OPEN:
            call = self.send("GET", "calls", call["id"], wait=limits.HOLD_SECONDS)
        return call | {"replayed": replayed}

    def load_code(self, is_needed: Callable[[Any], object]) -> None:
        """The server has."""

    def awaits_a_server(self, call_id: str) -> bool:
        return False


def _cause(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__


def _not_a_hub(reply: httpx2.Response) -> str:
    if reply.has_redirect_location:
        return f"and points to {reply.headers['Location'][:200]!r}. Set TOOLHUB_URL to the hub's own address."
    if reply.is_server_error:
        return "as a proxy does when the hub behind it is down."
    return "but not as a hub that takes --remote does. Check TOOLHUB_URL, and the hub's version."
