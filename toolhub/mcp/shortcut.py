"""Answering a plain `tools/call` without the SDK's transport, which costs about as much as the call.

The checks, the handler and the form of the result are the SDK path's own. This refuses nothing: a request
that is unusual in any way goes to the SDK. `tests/mcp/test_shortcut.py` compares the two.
"""

from functools import lru_cache
from typing import Any, NamedTuple, cast

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.runner import modern_error_data
from mcp.shared.inbound import InboundModernRoute, classify_inbound_request, validate_mcp_param_headers
from mcp.types.methods import serialize_server_result, validate_client_request
from mcp.types.version import KNOWN_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError
from pydantic_core import from_json, to_json
from starlette.requests import Request
from starlette.types import Scope, Send

from toolhub.mcp import entry
from toolhub.mcp.envelope import Envelope
from toolhub.mcp.wire import Context, Json

_METHOD = "tools/call"
_REMEMBERED_BYTES = 2048
_TRACE_ENTRIES = frozenset(("traceparent", "tracestate", "baggage"))


class PlainCall(NamedTuple):
    context: Context
    params: types.CallToolRequestParams


class Shortcut:
    def __init__(self, server: Server[Any]) -> None:
        registered = server.get_request_handler(_METHOD)
        assert registered
        assert server.get_tool_input_schema
        self._handler = registered.handler
        self._input_schema = server.get_tool_input_schema
        self._stamp = {types.SERVER_INFO_META_KEY: server.server_info_stamp}

    def read(self, envelope: Envelope, headers: entry.Headers, scope: Scope) -> PlainCall | None:
        """None for a request that the SDK must answer."""
        if not (_has_plain_shape(envelope) and entry.is_json(headers)):
            return None
        named = {
            name.decode("latin-1"): text.decode("latin-1")
            for name, text in headers.items()
            if b"mcp-" in name
        }
        revision = named.get("mcp-protocol-version", types.DEFAULT_NEGOTIATED_VERSION)
        if revision not in KNOWN_PROTOCOL_VERSIONS:
            return None
        bare = to_json(_lasting(envelope.params))
        if not (params := (_remembered if len(bare) < _REMEMBERED_BYTES else _checked)(revision, bare)):
            return None
        if params.meta and "progress_token" in params.meta:
            return None
        if revision in MODERN_PROTOCOL_VERSIONS and not self._agrees_with(named, envelope):
            return None
        context = Context(
            session=cast(Any, None),  # the handler needs it only for progress
            lifespan_context=None,
            protocol_version=revision,
            method=_METHOD,
            params=envelope.params,
            request_id=envelope.id,
            meta=params.meta,
            request=Request(scope),
        )
        return PlainCall(context, params)

    async def answer(self, call: PlainCall, send: Send) -> None:
        reply: Json = {"jsonrpc": "2.0", "id": call.context.request_id}
        try:
            reply["result"] = await self._result(call)
        except Exception as error:
            reply["error"] = modern_error_data(error).model_dump(mode="json", exclude_none=True)
        body = to_json(reply)
        headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    def _agrees_with(self, headers: dict[str, str], envelope: Envelope) -> bool:
        """Since 2026, headers repeat parts of the body, and a gateway may have acted on them."""
        if not isinstance(classify_inbound_request(envelope.message, headers=headers), InboundModernRoute):
            return False
        schema = self._input_schema(envelope.params["name"])
        if b"x-mcp-header" not in to_json(schema):  # far quicker than the SDK's walks over the schema
            return True
        return not validate_mcp_param_headers(schema, envelope.params.get("arguments") or {}, headers)

    async def _result(self, call: PlainCall) -> Json:
        revision = call.context.protocol_version
        returned = cast(Json, await self._handler(*call))
        try:
            result = serialize_server_result(_METHOD, revision, returned)
        except ValidationError as error:  # it would be taken for the caller's mistake
            raise RuntimeError("A call's result is not valid MCP.") from error
        if revision in MODERN_PROTOCOL_VERSIONS:
            result["_meta"] = result.get("_meta", {}) | self._stamp
        return result


def _lasting(params: Json) -> Json:
    """Without what changes from call to call. The pipeline checks the arguments and the trace's context."""
    lasting = params | {"arguments": None}
    if isinstance(meta := params.get("_meta"), dict) and not _TRACE_ENTRIES.isdisjoint(meta):
        lasting["_meta"] = {name: value for name, value in meta.items() if name not in _TRACE_ENTRIES}
    return lasting


def _checked(revision: str, params: bytes) -> types.CallToolRequestParams | None:
    try:
        validate_client_request(_METHOD, revision, parsed := from_json(params))
        return types.CallToolRequestParams.model_validate(parsed, by_name=False)
    except ValidationError:
        return None


_remembered = lru_cache(1024)(_checked)  # but for its arguments, a client's call is mostly like its last


def _has_plain_shape(envelope: Envelope) -> bool:
    return (
        envelope.method == _METHOD
        and envelope.message.keys() == {"jsonrpc", "id", "method", "params"}
        and envelope.message["jsonrpc"] == "2.0"
        and type(envelope.id) in (int, str)
        and envelope.params.keys() <= {"name", "arguments", "_meta"}
        and isinstance(envelope.params.get("arguments"), dict | None)
    )
