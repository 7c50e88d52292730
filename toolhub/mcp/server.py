"""The protocol's methods, answered from the hub."""

from functools import partial
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions

from toolhub.core.errors import (
    ForbiddenError,
    InvalidArgumentsError,
    NotFoundError,
    ToolhubError,
    UnknownToolError,
)
from toolhub.core.history.status import Status
from toolhub.core.policy.users import user_for
from toolhub.core.values.jsonvalues import checked_copy, storable
from toolhub.mcp import answers, list_bytes, search_tools, wire
from toolhub.mcp.aliases import own_name
from toolhub.mcp.changes import ListChanges
from toolhub.mcp.claims import Claims, read_claims, trace_contexts
from toolhub.mcp.listing import encoded_list
from toolhub.mcp.open_requests import McpRequest
from toolhub.mcp.own_tools import CALL_TOOL, SEARCH_TOOL, WAIT_TOOL
from toolhub.mcp.wire import Context, Json
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.runtime.hub import Hub
from toolhub.runtime.offers.service import offers_of

# A key that wants to hear "pending" at once still wants a quick tool's result, and must not spin on waits.
_SHORTEST_WAIT_SECONDS = 3.0
_MOST_WRAPPINGS = 3  # of toolhub_call around itself, as a confused model sends it


class HubServer(Server[Any]):
    """Handlers return plain JSON, which the SDK checks once against the client's revision."""

    def __init__(self, hub: Hub, changes: ListChanges) -> None:
        super().__init__("toolhub", version=version("toolhub"), get_tool_input_schema=self._input_schema)
        self._hub = hub
        self._changes = changes
        self.middleware.clear()  # tracing, which costs every call even with no exporter
        self.add_request_handler("tools/list", types.PaginatedRequestParams, self._list)
        self.add_request_handler("tools/call", types.CallToolRequestParams, self._call)
        self.add_request_handler("subscriptions/listen", types.SubscriptionsListenRequestParams, self._listen)

    def create_initialization_options(self, *given: Any, **named: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    def _input_schema(self, name: str) -> Json | None:
        loaded = self._hub.registry.loaded.get(name)
        return loaded.tool.parameters if loaded else None

    async def _list(self, context: Context, params: types.PaginatedRequestParams) -> Json:
        caller, claims, revision = _request_of(context).caller, _claims(context), context.protocol_version
        if caller.switched_off:
            raise MCPError(types.INVALID_REQUEST, caller.switched_off, {"code": ForbiddenError.code})
        build = partial(encoded_list, self._hub, caller, claims.context, claims.longest_name, revision)
        assert context.request
        list_bytes.put_in(context.request.scope, await offers_of(self._hub).in_turn(caller, build))
        return wire.tool_list(revision, [])

    async def _call(self, context: Context, params: types.CallToolRequestParams) -> Json:
        request = _request_of(context)
        arguments = request.arguments or (context.params or {}).get("arguments")
        arguments = {} if arguments is None else arguments
        try:
            if params.name in (SEARCH_TOOL.name, CALL_TOOL.name) and await self._searches(request):
                result = await self._search_or_call(context, request, params.name, arguments)
            else:
                result = await self._run(context, request, params.name, arguments, is_listed=True)
        except ToolhubError as error:
            result = answers.refusal(error)
        return wire.tool_result(context, result)

    async def _searches(self, request: McpRequest) -> bool:
        """A call's key is as this process last saw it, which may be from before it was given `search`."""
        return request.caller.search or (await self._hub.authenticator.authenticate(request.key_hash)).search

    async def _search_or_call(self, context: Context, request: McpRequest, name: str, arguments: Any) -> Json:
        """Inside `toolhub_call`, a real tool that has one of these two names is the one that is meant."""
        for _ in range(_MOST_WRAPPINGS):
            if name == SEARCH_TOOL.name:
                caller = await self._hub.authenticator.authenticate(request.key_hash)
                claims = read_claims(request.headers, context.meta)
                return await search_tools.search(self._hub, caller, claims.context, arguments)
            name, arguments = search_tools.named_call(arguments)
            if name not in (SEARCH_TOOL.name, CALL_TOOL.name) or name in self._hub.registry.loaded:
                return await self._run(context, request, name, arguments, is_listed=False)
        raise InvalidArgumentsError(f"{CALL_TOOL.name} takes the name of the tool to run, and not its own.")

    async def _run(
        self, context: Context, request: McpRequest, name: str, arguments: Any, *, is_listed: bool
    ) -> Json:
        """`is_listed` is false inside `toolhub_call`, where the client knows nothing of the tool."""
        if name == WAIT_TOOL.name:
            ticket = await self._attach(context, request, arguments)
        else:
            ticket = await self._submit(context, request, name, arguments)
        if context.meta and "progress_token" in context.meta:
            ticket.on_progress = context.session.report_progress
        await self._wait(request, ticket, at_least=name == WAIT_TOOL.name)
        call = ticket.call
        if call.error_code == UnknownToolError.code and name != WAIT_TOOL.name and is_listed:
            raise MCPError(types.INVALID_PARAMS, call.error_message, {"code": call.error_code})
        loaded = self._hub.registry.loaded.get(call.tool)
        has_output_schema = is_listed and loaded is not None and loaded.tool.output_schema is not None
        return answers.answer(call, replayed=ticket.replayed, has_output_schema=has_output_schema)

    async def _submit(self, context: Context, request: McpRequest, name: str, arguments: Any) -> Ticket:
        claims = read_claims(request.headers, context.meta)
        call = CallRequest(
            await own_name(self._hub, request.caller, name, claims.longest_name),
            arguments,
            request.caller,
            door="mcp",
            context=claims.context,
            idempotency_key=claims.idempotency_key,
            run_id=claims.run_id,
            budget_id=claims.budget_id,
            user=claims.user,
            trace_contexts=trace_contexts(request.headers, context.params),
        )
        return await self._hub.calls.submit(call)

    async def _attach(self, context: Context, request: McpRequest, arguments: Any) -> Ticket:
        WAIT_TOOL.argument_schema.validate(checked_copy(arguments))
        caller = await self._hub.authenticator.authenticate(request.key_hash)
        user = user_for(caller, storable(read_claims(request.headers, context.meta).user or ""))
        ticket = await self._hub.calls.attach(caller, storable(arguments["call_id"]))
        # The model chooses the id, and on a shared key it may have read another user's.
        if user.is_stated and user.name != ticket.call.user:
            raise NotFoundError(f"There is no call {ticket.call.id!r} for the user {user.name[:200]!r}.")
        return ticket

    async def _wait(self, request: McpRequest, ticket: Ticket, *, at_least: bool) -> None:
        seconds = request.caller.hold_seconds
        if at_least or ticket.call.status != Status.PENDING:
            seconds = max(seconds, _SHORTEST_WAIT_SECONDS)
        # At shutdown the runtime ends this wait itself, unless the call is running here.
        with request.interruptible(outlasts_shutdown=True) as wait:
            await self._hub.calls.wait(ticket, seconds)
        if wait.cancelled_caught and request.key_refusal:
            raise request.key_refusal

    async def _listen(self, context: Context, params: types.SubscriptionsListenRequestParams) -> Json:
        request = _request_of(context)
        async with self._changes.following(request.caller, _claims(context).context) as follower:
            with request.interruptible():
                await wire.relay_changes(context, params, follower)
        return {"_meta": wire.subscription_meta(context), "resultType": "complete"}


def _request_of(context: Context) -> McpRequest:
    assert context.request
    request: McpRequest = context.request.scope["toolhub.request"]
    return request


def _claims(context: Context) -> Claims:
    try:
        return read_claims(_request_of(context).headers, context.meta)
    except ToolhubError as error:
        raise MCPError(types.INVALID_PARAMS, error.message, {"code": error.code}) from None
