"""What the server and the stdio bridge both put on the wire. Nothing here needs Django."""

import asyncio
import json
from typing import Any, Self

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

PREFIX = "dev.toolhub/"

Json = dict[str, Any]
Context = ServerRequestContext[Any, Any]


class Changes(asyncio.Event):
    """Iterate to hear each `set`. Several in a row may be heard as one."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> None:
        await self.wait()
        self.clear()


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def failure(text: str, code: str) -> Json:
    # Clients check any other result against the tool's output schema.
    return {"content": [text_block(text)], "isError": True, "_meta": {PREFIX + "code": code}}


def tool_list(context: Context, tools: list[Json]) -> Json:
    """One page, never to be cached. Before 2026, an output schema had to describe an object."""
    if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        tools = [
            tool if tool.get("outputSchema", {}).get("type") == "object" else tool | {"outputSchema": None}
            for tool in tools
        ]
    return {"tools": tools, "ttlMs": 0, "cacheScope": "private", "resultType": "complete"}


def tool_result(context: Context, result: Json) -> Json:
    """Before 2026, structured content had to be an object; any other value goes as text."""
    structured = result.get("structuredContent", {})
    if not isinstance(structured, dict) and context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        content = result["content"] or [text_block(json.dumps(structured, ensure_ascii=False))]
        result = result | {"content": content, "structuredContent": None}
    return result | {"resultType": "complete"}


async def relay_changes(
    context: Context, params: types.SubscriptionsListenRequestParams, changes: Changes
) -> None:
    """Serve a 2026 client's `subscriptions/listen` until cancelled."""
    wanted = params.notifications.tools_list_changed or None
    meta = subscription_meta(context)
    accepted = types.SubscriptionsAcknowledgedNotificationParams(
        notifications=types.SubscriptionFilter(tools_list_changed=wanted), _meta=meta
    )
    send = context.session.send_notification
    await send(types.SubscriptionsAcknowledgedNotification(params=accepted), context.request_id)
    async for _ in changes:
        if wanted:
            changed = types.ToolListChangedNotification(params=types.NotificationParams(_meta=meta))
            await send(changed, context.request_id)


def subscription_meta(context: Context) -> Json:
    return {SUBSCRIPTION_ID_META_KEY: context.request_id}
