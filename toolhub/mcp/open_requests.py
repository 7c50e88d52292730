"""The open HTTP requests, and ending their waits when the client, its key or the server goes."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import anyio
from django.utils import timezone
from mcp import MCPError
from mcp.types import CONNECTION_CLOSED
from starlette.types import Receive

from toolhub.core.errors import ToolhubError
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.mcp.entry import Headers


class McpRequest:
    """One request. A 2025 handler runs apart from its request, and only learns here that the client left."""

    def __init__(
        self, requests: "OpenRequests", caller: Caller, key_hash: str, headers: Headers, request_id: object
    ) -> None:
        self.caller = caller
        self.key_hash = key_hash
        self.headers = headers
        self.request_id = request_id
        self.session_id = headers.get(b"mcp-session-id", b"").decode("latin-1") or None
        self.left = False
        self.key_refusal: ToolhubError | None = None
        self._requests = requests
        self._withheld: list[dict[str, Any]] | None = None
        self._wait: anyio.CancelScope | None = None
        self._outlasts_shutdown = False

    def __enter__(self) -> Self:
        self._requests.open.add(self)
        return self

    def __exit__(self, *raised: object) -> None:
        self._requests.open.discard(self)
        if self._withheld:
            self._withheld.clear()  # the SDK's reference cycles keep this request until the collector runs
        self.leave()

    def withhold(self, arguments: dict[str, Any]) -> None:
        self._withheld = [arguments]

    @property
    def arguments(self) -> dict[str, Any] | None:
        """A call's real arguments, if the SDK was given stand-ins."""
        if self._withheld == []:
            raise MCPError(CONNECTION_CLOSED, "The request ended before its call began.")
        return self._withheld[0] if self._withheld else None

    @property
    def awaits_call(self) -> bool:
        return self._wait is not None and self._outlasts_shutdown

    def leave(self) -> None:
        self.left = True
        self.interrupt_if_due()

    @contextmanager
    def hearing_disconnect(self, receive: Receive) -> Iterator[None]:
        """For a transport that does not listen itself. After the body, only a disconnect can arrive."""
        listening = asyncio.ensure_future(receive())
        listening.add_done_callback(lambda _: self.leave())
        try:
            yield
        finally:
            listening.cancel()

    @contextmanager
    def interruptible(self, *, outlasts_shutdown: bool = False) -> Iterator[anyio.CancelScope]:
        """Leave the block early, without raising, when there is no longer a reason to wait."""
        with anyio.CancelScope() as self._wait:
            self._outlasts_shutdown = outlasts_shutdown
            self.interrupt_if_due()
            try:
                yield self._wait
            finally:
                self._wait = None

    def interrupt_if_due(self) -> None:
        shutting_down = self._requests.shutting_down and not self._outlasts_shutdown
        if self._wait and (self.left or self.key_refusal or shutting_down):
            self._wait.cancel()


class OpenRequests:
    def __init__(self) -> None:
        self.open: set[McpRequest] = set()
        self.shutting_down = False

    def check_keys(self, catalog: Catalog) -> None:
        """Polled, unlike `Authenticator.while_valid`, so that it adds nothing to each call."""
        now = timezone.now()
        for request in self.open:
            # A key that is off keeps its streams, since few clients would open them again.
            if refusal := catalog.key_refusal(request.caller, now, even_if_off=not request.awaits_call):
                request.key_refusal = refusal
                request.interrupt_if_due()

    def cancel(self, session_id: str | None, request_id: object) -> None:
        """A 2025 client says that it has given up, and leaves the request's connection open."""
        if session_id is None or request_id is None:
            return
        for request in self.open:
            if (request.session_id, request.request_id) == (session_id, request_id):
                request.leave()

    def shut_down(self) -> None:
        self.shutting_down = True
        for request in self.open:
            request.interrupt_if_due()
