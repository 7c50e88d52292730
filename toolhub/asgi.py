"""The ASGI application: it starts the hub, and sends each request to its door."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from toolhub.core.errors import ToolhubError
from toolhub.runtime import opening
from toolhub.runtime.allocator import tune_allocator

opening.configure_django()

from toolhub.api import app as api  # noqa: E402 - the doors need Django set up
from toolhub.mcp import app as mcp  # noqa: E402
from toolhub.runtime.serving import serving  # noqa: E402
from toolhub.web import app as web  # noqa: E402

logger = logging.getLogger(__name__)


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "lifespan":
        await _lifespan(receive, send)
    elif scope["type"] == "http" and scope["path"] in ("/mcp", "/mcp/"):
        await mcp.application(scope, receive, send)
    elif scope["type"] == "http" and api.serves(scope["path"]):
        await api.application(scope, receive, send)
    else:
        opening.open().turns.note_request("dashboard")
        await web.application(scope, receive, send)


@asynccontextmanager
async def _running() -> AsyncIterator[None]:
    opening.ease_collector()
    tune_allocator()
    # While a thread checks large arguments, an operator's click waits this long at each of its many steps.
    sys.setswitchinterval(0.001)
    hub = await asyncio.to_thread(opening.open)
    try:
        async with serving(hub), mcp.lifespan(hub):
            yield
    finally:
        await asyncio.to_thread(hub.close)


async def _lifespan(receive: Any, send: Any) -> None:
    await receive()
    phase = "startup"
    try:
        async with _running():
            await send({"type": "lifespan.startup.complete"})
            phase = "shutdown"
            await receive()
    except Exception as error:
        if not isinstance(error, ToolhubError):
            logger.exception("The %s failed.", phase)
        await send({"type": f"lifespan.{phase}.failed", "message": str(error)})
    else:
        await send({"type": "lifespan.shutdown.complete"})
