"""Finding a request's route, and running its view."""

import inspect
from collections.abc import Callable
from typing import Any

from django.http import HttpResponseBase

from toolhub.api.doors import Request
from toolhub.api.problems import problem
from toolhub.api.query_strings import check_query
from toolhub.api.routes import PATTERNS, PREFIX
from toolhub.core.errors import NotFoundError


async def dispatch(request: Request, *, checks_query: bool = True) -> HttpResponseBase:
    """Checking the query builds the OpenAPI document, which a local command need not wait for."""
    path, allowed = request.path.removeprefix(PREFIX), set()
    for route in PATTERNS:
        if match := route.pattern.match(path):
            if checks_query and request.scope["query_string"]:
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
