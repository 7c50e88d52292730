"""The dashboard as an ASGI application: static files, pages, and the socket that keeps them live."""

from typing import Any

from channels.auth import AuthMiddlewareStack
from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.handlers.asgi import ASGIHandler
from mcp.server.transport_security import RequestBodyLimitMiddleware
from servestatic import ServeStaticASGI

from toolhub.core import limits
from toolhub.web.live.consumer import LiveConsumer

_FOR_CLIENTS = ("/oauth/register", "/oauth/token", "/oauth/revoke")

_pages = ServeStaticASGI(ASGIHandler(), allow_all_origins=False)
for _finder in get_finders():
    for _storage in _finder.storages.values():  # type: ignore[attr-defined]
        _pages.add_files(_storage.location, prefix=settings.STATIC_URL)

# Django reads a whole body before any view can refuse it, and strangers may post here.
_oauth = RequestBodyLimitMiddleware(_pages, limits.CLIENT_METADATA_BYTES)
_socket = AuthMiddlewareStack(LiveConsumer.as_asgi())


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "websocket":
        await _socket(scope, receive, send)
    else:
        await (_oauth if scope["path"] in _FOR_CLIENTS else _pages)(scope, receive, send)
