"""The ASGI application for everything that takes a key, and for the health check.

Django's own handler starts a thread for each request to send its signals, which costs more than a call.
"""

import asyncio
import re
from contextlib import suppress
from typing import Any

from django.core.handlers.asgi import ASGIHandler
from django.http import HttpResponse, HttpResponseBase

from toolhub.api import monitoring
from toolhub.api.dispatch import dispatch
from toolhub.api.doors import Request
from toolhub.api.problems import problem_for
from toolhub.api.routes import PREFIX
from toolhub.core import limits
from toolhub.core.errors import InvalidInputError
from toolhub.runtime import opening
from toolhub.runtime.authentication import key_hash_of
from toolhub.runtime.bodies import read_body
from toolhub.runtime.hub import Hub

_APP_CALLS = (f"{PREFIX}app/calls", f"{PREFIX}hooks/")
_WITH_RESULTS = (f"{PREFIX}app/calls/", f"{PREFIX}hooks/")
# All that only looks, but for a wait on one call, and the lists of tools, which take their own turns.
_READS = re.compile(rf"GET {PREFIX}(?!calls/|tools$|tools/formats/)|POST {PREFIX}tools/(.+/why|preview)$")
_sender = ASGIHandler()  # for `send_response` alone: no request passes through its middleware


def serves(path: str) -> bool:
    return path.startswith("/api/") or path in ("/healthz", "/metrics")


async def application(scope: Any, receive: Any, send: Any) -> None:
    try:
        response = await _respond(opening.open(), scope, receive)
    except Exception as error:
        response = problem_for(error)
    if response is None:
        return
    response["Cache-Control"] = "no-store"
    response["X-Content-Type-Options"] = "nosniff"
    response["Toolhub-API"] = "1"  # by which `toolhub --remote` knows that a hub answered
    if isinstance(response, HttpResponse):
        response["Content-Length"] = len(response.content)
        await _sender.send_response(response, send)
    else:
        await _unless_left(receive, _sender.send_response(response, send))


async def _respond(hub: Hub, scope: Any, receive: Any) -> HttpResponseBase | None:
    """None when the client has left."""
    path, headers = scope["path"], dict(scope["headers"])
    if path == "/healthz":
        return await monitoring.health(hub)
    # The pipeline checks a call's key again, under the revision lock.
    is_call = scope["method"] == "POST" and (path == f"{PREFIX}calls" or path.startswith(_APP_CALLS))
    # So a key that is off has its calls refused on the record, and an app can report what it ran before.
    actor = await hub.authenticator.authenticate(
        key_hash_of(headers.get(b"authorization", b"")), fresh=not is_call, even_if_off=is_call
    )
    if path == "/metrics":
        return await hub.aread(lambda: monitoring.metrics(hub, actor))
    if "\0" in path or b"%00" in scope["query_string"]:
        raise InvalidInputError("An address cannot hold a NUL character.")
    reads = bool(_READS.match(f"{scope['method']} {path}"))
    is_wait = scope["method"] == "GET" and path.startswith(f"{PREFIX}calls/")
    with hub.turns.turn(actor.id, may_call=is_call or is_wait, reads=reads) as turn:
        body = await read_body(headers, receive, turn, _largest_body(path))
        if body is None:
            return None
        return await _unless_left(receive, dispatch(Request(scope, body, hub, actor)))


def _largest_body(path: str) -> int:
    if path.startswith(f"{PREFIX}state"):
        return limits.STATE_FILE_BYTES
    return limits.RESULT_BYTES if path.startswith(_WITH_RESULTS) else limits.REQUEST_BYTES


async def _unless_left(receive: Any, work: Any) -> HttpResponseBase | None:
    """Stop waiting for a client that has gone. Its call carries on without it."""
    loop = asyncio.get_running_loop()
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as deadline:

            async def notice_leaving() -> None:
                await receive()
                deadline.reschedule(loop.time())

            watcher = loop.create_task(notice_leaving())
            try:
                return await work  # type: ignore[no-any-return]
            finally:
                watcher.cancel()
    return None
