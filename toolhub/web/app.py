"""The dashboard as an ASGI application: static files, pages, and the socket that keeps them live."""

from typing import Any

from channels.auth import AuthMiddlewareStack
from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.handlers.asgi import ASGIHandler
from servestatic import ServeStaticASGI

from toolhub.web.live.consumer import LiveConsumer

_pages = ServeStaticASGI(ASGIHandler(), allow_all_origins=False)
for _finder in get_finders():
    for _storage in _finder.storages.values():  # type: ignore[attr-defined]
        _pages.add_files(_storage.location, prefix=settings.STATIC_URL)

_socket = AuthMiddlewareStack(LiveConsumer.as_asgi())


async def application(scope: Any, receive: Any, send: Any) -> None:
    await (_socket if scope["type"] == "websocket" else _pages)(scope, receive, send)
