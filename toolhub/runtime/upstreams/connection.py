"""One MCP session with an upstream. Importing this imports the SDK, which takes a second."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any
from weakref import WeakValueDictionary

import anyio
from mcp import Client, types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic_core import to_json

from toolhub.core import errors, limits
from toolhub.core.secrets.scrubbing import NO_SECRETS, Secrets
from toolhub.core.tools.context import ToolContext
from toolhub.core.tools.results import ToolResult
from toolhub.core.upstreams.definitions import Json, Listing, read_listing
from toolhub.core.upstreams.targets import Target
from toolhub.core.values.jsonvalues import shorten
from toolhub.runtime.upstreams import failures
from toolhub.runtime.upstreams.answers import error_answer, read_answer
from toolhub.runtime.upstreams.http_client import Authorizer
from toolhub.runtime.upstreams.messages import is_about_the_request
from toolhub.runtime.upstreams.sending import CallSender
from toolhub.runtime.upstreams.transports import Stderr, transport_to

CONNECT_SECONDS = 60  # `npx` and `uvx` may have to install the server first
_MOST_PAGES = 1000
_RELISTEN_SECONDS = 1
_GRACE_SECONDS = 5
_listings: WeakValueDictionary[bytes, Listing] = WeakValueDictionary()


class NotSentError(ConnectionError):
    """The upstream never saw the call, and a new connection may carry it."""


class Connection:
    """`on_stale` hears when the tools may have changed, or the upstream may be gone."""

    def __init__(
        self,
        target: Target,
        on_stale: Callable[[], None],
        *,
        legacy: bool,
        authorizer: Authorizer | None = None,
        tokens: Secrets = NO_SECRETS,
        is_personal: bool = False,
    ) -> None:
        self.listing = Listing()
        self.facts: dict[str, str] = {}
        self.ended = False
        self.in_flight = 0
        self._on_stale = on_stale
        self._tokens = tokens if authorizer else None
        self._is_personal = is_personal
        self._stderr = Stderr()
        self._page: Any = None
        transport, shortcut = transport_to(
            target, self._stderr, self._end, authorizer, listens=not is_personal
        )
        self._sender = CallSender(shortcut, authorizer)
        self._client = Client(
            transport,
            mode="legacy" if legacy else "auto",
            client_info=types.Implementation(name="toolhub", version=version("toolhub")),
            message_handler=self._hear,
            middleware=[self._intercept],
            cache=None,
        )

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Enter and leave this in one task."""
        with anyio.fail_after(CONNECT_SECONDS) as connecting:
            async with self._client as client, anyio.create_task_group() as tasks:
                info = client.server_info
                server = f"{info.name} {info.version}".strip() if info else ""
                server = shorten((self._tokens or NO_SECRETS).scrub(server), 200)
                self.facts = {"server": server, "protocol": client.protocol_version}
                connecting.deadline = float("inf")
                if not self._is_personal:  # the link that lists for everyone hears of changes
                    tasks.start_soon(self._listen)
                try:
                    yield
                except Exception:
                    await self._let_calls_end()
                    raise
                tasks.cancel_scope.cancel()

    async def explain(self, error: BaseException) -> str:
        """Why the connection failed, once it has been left."""
        return f"{failures.cause_of(error)}\n{await self._stderr.last_lines()}".strip()

    async def read_tools(self) -> Listing:
        try:
            entries, warning = await self._pages()
        except MCPError as error:
            if error.code != types.METHOD_NOT_FOUND or self._client.server_capabilities.tools:
                raise
            entries, warning = [], "It offers no tools."
        self._page = None
        if self._tokens:
            return await asyncio.to_thread(_shared_listing, entries, warning, self._tokens)
        return await asyncio.to_thread(read_listing, entries, warning)

    async def call(self, name: str, arguments: Json, context: ToolContext) -> ToolResult:
        async def progress(progress: float, total: float | None, message: str | None) -> None:
            await context.progress(progress, total)

        if self.ended:
            raise NotSentError("The connection closed.")
        schema = self.listing.offers[name].definition.get("inputSchema")
        self.in_flight += 1
        try:
            result = await self._sender.send(self._client.session, name, arguments, schema, progress)
        except Exception as error:
            return self._failed(error)
        finally:
            self.in_flight -= 1
        if answer := read_answer(result):
            return answer
        raise _unknown_outcome("Its answer is not valid MCP: it has no content.")

    def _failed(self, error: Exception) -> ToolResult:
        """A failed call may be sent again, so it fails only if the upstream has said how it ended."""
        if isinstance(error, MCPError) and is_about_the_request(error) and error.code == types.INVALID_PARAMS:
            return error_answer(error.message)  # the caller's mistake, so no breaker counts it
        if not (failures.asks_for_a_pause(error) or failures.lacks_token(error)):
            self._on_stale()
        if refusal := failures.refusal_of(error, is_personal=self._is_personal):
            raise refusal from None
        cause = failures.cause_of(error)
        if failures.can_be_resent(error):
            raise NotSentError(cause) from None
        if failures.has_known_outcome(error):
            raise ConnectionError(f"The upstream failed the call. {cause}") from None
        raise _unknown_outcome(cause) from None

    async def _let_calls_end(self) -> None:
        """Closing would turn the answers that are on their way into unknown outcomes."""
        with anyio.move_on_after(_GRACE_SECONDS):
            while self.in_flight:
                await anyio.sleep(0.01)

    async def _pages(self) -> tuple[list[Any], str]:
        entries: list[Any] = []
        cursors: list[str | None] = [None]
        size = 0
        while len(cursors) <= _MOST_PAGES:
            page = await self._client.session.list_tools(
                params=types.PaginatedRequestParams(cursor=cursors[-1])
            )
            entries += self._page
            if len(entries) > limits.TOOLS:
                raise ConnectionError(f"It lists more than the limit of {limits.TOOLS:,} tools.")
            if len(cursors) > 1 or page.next_cursor:  # one page alone has been held to the limit
                size += len(to_json(self._page))
                if size > (most := limits.UPSTREAM_MESSAGE_BYTES):
                    raise ConnectionError(f"Its list is larger than the limit of {most // limits.MIB} MiB.")
            if not page.next_cursor:
                return entries, ""
            if page.next_cursor in cursors:
                return entries, "Its list may be incomplete: the cursor for the next page never advances."
            cursors.append(page.next_cursor)
        return entries, f"Its list may be incomplete: it did not end within {_MOST_PAGES:,} pages."

    async def _intercept(self, message: Any, call_next: Any) -> Any:
        """Keep the tools from the SDK, which would reject the whole list for one odd part."""
        result = await call_next(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        self._sender.note_greeting((message.params or {}).get("_meta", {}))
        self._page = result["tools"]
        return result | {"tools": []}

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._on_stale()

    async def _listen(self) -> None:
        """Since revision 2026-07-28, changes are told only to those who subscribe."""
        tools = self._client.server_capabilities.tools
        with suppress(ListenNotSupportedError):
            while tools and tools.list_changed:
                try:
                    async with self._client.listen(tools_list_changed=True) as changes:
                        self._on_stale()  # something may have changed while nobody listened
                        async for _ in changes:
                            self._on_stale()
                except (SubscriptionLost, ConnectionClosedError):
                    pass
                except MCPError:
                    return
                self._on_stale()
                await anyio.sleep(_RELISTEN_SECONDS)

    def _end(self) -> None:
        self.ended = True
        self._on_stale()


def _shared_listing(entries: list[Any], warning: str, tokens: Secrets) -> Listing:
    """Everyone who is given the same list holds one copy of it, which has nobody's token."""
    entries = tokens.scrub(entries)
    key = hashlib.sha256(json.dumps([entries, warning]).encode()).digest()
    return _listings.get(key) or _listings.setdefault(key, read_listing(entries, warning))


def _unknown_outcome(cause: str) -> errors.InterruptedError:
    return errors.InterruptedError(
        f"The call reached no clear end at its upstream, and may or may not have taken effect. {cause}"
    )
