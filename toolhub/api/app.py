"""The ASGI application for everything that takes a key, and for the health check.

Django's own handler starts a thread for each request to send its signals, which costs more than a call.
"""

import asyncio
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.core.handlers.asgi import ASGIHandler
from django.http import HttpResponse, HttpResponseBase

from toolhub.api import monitoring
from toolhub.api.doors import Request
from toolhub.api.problems import problem, problem_for
from toolhub.api.query_strings import check_query
from toolhub.api.routes import PATTERNS, PREFIX
from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, NotFoundError
from toolhub.runtime import opening
from toolhub.runtime.authentication import bearer_key
from toolhub.runtime.bodies import read_body
from toolhub.runtime.hub import Hub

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
    is_call = path == f"{PREFIX}calls" and scope["method"] == "POST"
    actor = await hub.authenticator.authenticate(
        bearer_key(headers.get(b"authorization", b"")), fresh=not is_call
    )
    if path == "/metrics":
        return await hub.aread(lambda: monitoring.metrics(hub, actor))
    if "\0" in path or b"%00" in scope["query_string"]:
        raise InvalidInputError("An address cannot hold a NUL character.")
    most = limits.STATE_FILE_BYTES if path.startswith(f"{PREFIX}state") else limits.REQUEST_BYTES
    body = await read_body(headers, receive, most)
    if body is None:
        return None
    return await _unless_left(receive, _dispatch(Request(scope, body, hub, actor)))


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


async def _dispatch(request: Request) -> HttpResponseBase:
    path, allowed = request.path.removeprefix(PREFIX), set()
    for route in PATTERNS:
        if match := route.pattern.match(path):
            if request.scope["query_string"]:
                check_query(request, route)
            response = await _run(route.callback, request, match[2])
            # Two routes may share a path, as `tools/select` does with a tool named "select".
            if response.status_code != 405:
                return response
            allowed.update(response["Allow"].split(", "))
    if not allowed:
        raise NotFoundError(f"There is no route {request.path[:200]!r}. {PREFIX}openapi.json lists them.")
    methods = ", ".join(sorted(allowed))
    response = problem(405, "method_not_allowed", f"This route takes {methods}.")
    response["Allow"] = methods
    return response


async def _run(view: Callable[..., Any], request: Request, arguments: dict[str, Any]) -> HttpResponseBase:
    if inspect.iscoroutinefunction(view):
        return await view(request, **arguments)  # type: ignore[no-any-return]
    return await request.hub.on_thread(lambda: view(request, **arguments))  # type: ignore[no-any-return]
