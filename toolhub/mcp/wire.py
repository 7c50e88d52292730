"""What the server and the stdio bridge both put on the wire. Nothing here needs Django."""

import asyncio
import json
from typing import Any, Self

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp.types.version import MODERN_PROTOCOL_VERSIONS, is_version_at_least

PREFIX = "dev.toolhub/"
_BLOCKS_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}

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


def tool_list(revision: str, tools: list[Json]) -> Json:
    """One page, never to be cached. Before 2026, an output schema had to describe an object."""
    if revision not in MODERN_PROTOCOL_VERSIONS:
        tools = [
            tool if tool.get("outputSchema", {}).get("type") == "object" else tool | {"outputSchema": None}
            for tool in tools
        ]
    return {"tools": tools, "ttlMs": 0, "cacheScope": "private", "resultType": "complete"}


def tool_result(context: Context, result: Json) -> Json:
    """Whatever the client's revision has no form for goes as text."""
    revision, structured = context.protocol_version, result.get("structuredContent")
    content = [_known_block(block, revision) for block in result["content"]]
    # Before 2026, structured content had to be an object.
    is_unfit = not isinstance(structured, dict | None) and revision not in MODERN_PROTOCOL_VERSIONS
    if structured is not None and (is_unfit or not is_version_at_least(revision, "2025-06-18")):
        content = content or [text_block(json.dumps(structured, ensure_ascii=False))]
    unfit = {"structuredContent": None} if is_unfit else {}
    return result | unfit | {"content": content, "resultType": "complete"}


def _known_block(block: Json, revision: str) -> Json:
    since = _BLOCKS_SINCE.get(block["type"])
    if since is None or is_version_at_least(revision, since):
        return block
    return text_block(json.dumps({name: block[name] for name in block if name != "data"}, ensure_ascii=False))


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
