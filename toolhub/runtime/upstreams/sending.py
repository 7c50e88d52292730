"""Putting one `tools/call` on the wire, below the SDK's session, which would check and copy it many times."""

import asyncio
import itertools
from typing import TYPE_CHECKING, Any

import anyio
from mcp import ClientSession
from mcp.shared import inbound
from mcp.shared._otel import SendSpan
from mcp.shared.dispatcher import CallOptions, ProgressFnT
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from opentelemetry.trace import INVALID_SPAN

from toolhub.core.upstreams.definitions import Json
from toolhub.runtime.tracing.contexts import current_entries
from toolhub.runtime.upstreams.http_client import Authorizer

if TYPE_CHECKING:
    from toolhub.runtime.upstreams.http_shortcut import ShortcutTransport

_METHOD = "tools/call"
_FIRST_ID = 1_000_000_000  # clear of the SDK's own ids, and within 32 bits
_CANCELLING_SECONDS = 5


class CallSender:
    def __init__(self, shortcut: "ShortcutTransport | None", authorizer: Authorizer | None = None) -> None:
        self._authorizer = authorizer
        self._shortcut = shortcut
        self._ids = itertools.count(_FIRST_ID)
        self._greeting: Json = {}

    def note_greeting(self, meta: Json) -> None:
        """Since 2026 each request introduces its client. Calls say what the SDK's own requests do."""
        self._greeting = {name: meta[name] for name in meta if name.startswith("io.modelcontextprotocol/")}

    async def send(
        self, session: ClientSession, name: str, arguments: Json, schema: Any, on_progress: ProgressFnT
    ) -> Json:
        """The result as it was answered. It raises what the SDK's own `call_tool` would."""
        dispatcher = session._dispatcher  # noqa: SLF001 - nothing else lets a request's id be chosen
        request_id = next(self._ids)
        trace = current_entries()
        meta = self._greeting | trace | {"progressToken": request_id}
        params = {"name": name, "arguments": arguments, "_meta": meta}
        headers = _headers(str(session.protocol_version), name, arguments, schema) | trace
        options = CallOptions(request_id=request_id, on_progress=on_progress, headers=headers)
        # A span of the SDK's own would quote the upstream's errors, and would send the baggage along.
        options["_span"] = SendSpan(INVALID_SPAN)
        if not (self._shortcut and self._shortcut.is_open):
            return await dispatcher.send_raw_request(_METHOD, params, options)

        if self._authorizer:
            headers["authorization"] = await self._authorizer.header()
        message = {"jsonrpc": "2.0", "id": request_id, "method": _METHOD, "params": params}
        try:
            answer = await self._shortcut.post(message, headers)
        except asyncio.CancelledError:
            # Before 2026, closing the connection does not cancel a call.
            with anyio.move_on_after(_CANCELLING_SECONDS, shield=True):
                cancelled = {"requestId": request_id, "reason": "caller cancelled"}
                await dispatcher.notify("notifications/cancelled", cancelled)
            raise
        if isinstance(answer, dict):
            return answer
        with self._shortcut.handing_over(answer) as marker:
            options["headers"] = headers | marker
            return await dispatcher.send_raw_request(_METHOD, params, options)


def _headers(revision: str, name: str, arguments: Json, schema: Any) -> dict[str, str]:
    headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: revision}
    if revision in MODERN_PROTOCOL_VERSIONS:
        headers[inbound.MCP_METHOD_HEADER] = _METHOD
        headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
        if (repeated := inbound.x_mcp_header_map(schema)) and not inbound.find_invalid_x_mcp_header(schema):
            headers |= inbound.mcp_param_headers(repeated, arguments)
    return headers
