"""Sending one call to an upstream, at most once."""

import asyncio
import time
from typing import TYPE_CHECKING

from toolhub.core import errors
from toolhub.core.tools.context import ToolContext
from toolhub.core.tools.results import ToolResult
from toolhub.core.upstreams.definitions import Json
from toolhub.runtime.upstreams.link import Link
from toolhub.runtime.upstreams.stored_definitions import Route

if TYPE_CHECKING:
    from toolhub.runtime.upstreams.connection import Connection

_CONNECT_WAIT_SECONDS = 30


async def call_over(link: Link, route: Route, arguments: Json, context: ToolContext) -> ToolResult:
    link.calls += 1
    try:
        result = await _call(link, route, arguments, context, may_resend=True)
    except errors.InterruptedError as error:
        raise errors.InterruptedError(link.private.scrub(error.message)) from None
    except errors.RefusalError as error:
        raise type(error)(link.credentials.scrub(error.message), retry_after=error.retry_after) from None
    except ConnectionError as error:
        raise ConnectionError(link.private.scrub(str(error))) from None
    finally:
        link.used_at = time.monotonic()
        link.calls -= 1
    return ToolResult.from_json(link.credentials.scrub(result))


async def _call(
    link: Link, route: Route, arguments: Json, context: ToolContext, *, may_resend: bool
) -> ToolResult:
    connection = await _connected(link)
    if not _offers(connection, route):
        link.mark_stale()  # another process may have seen a newer list first
        if not _offers(connection := await _connected(link), route):
            raise route.changed()
    from toolhub.runtime.upstreams.connection import NotSentError

    try:
        return await connection.call(route.tool, arguments, context)
    except NotSentError:
        if not may_resend:
            raise _not_sent(link) from None
    return await _call(link, route, arguments, context, may_resend=False)


def _offers(connection: "Connection", route: Route) -> bool:
    """This connection's own list counts: another process's copy of the server may be another version."""
    offer = connection.listing.offers.get(route.tool)
    return offer is not None and offer.digest == route.digest and not offer.problem


async def _connected(link: Link) -> "Connection":
    try:
        async with asyncio.timeout(_CONNECT_WAIT_SECONDS):
            return await link.connection()
    except (TimeoutError, ConnectionError):
        raise _not_sent(link) from None


def _not_sent(link: Link) -> Exception:
    if refusal := link.refusal:
        return type(refusal)(refusal.message, retry_after=refusal.retry_after)
    # A program's own output is for operators, so the caller gets the first line only.
    cause = link.error.partition("\n")[0]
    return ConnectionError(
        f"Upstream {link.name!r} is not connected, so the call was not sent. {cause}".strip()
    )
