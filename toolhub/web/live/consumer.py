"""The socket at /live/. A page sends the tokens of its regions, and receives `{token: html}` frames.

After a region's first frame, a patch takes the place of its HTML.
"""

import asyncio
import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.core.signing import BadSignature
from django.http.request import split_domain_port, validate_host
from pydantic import Field, RootModel, ValidationError

from toolhub.runtime import opening
from toolhub.web.live.broadcast import FRAME_SECONDS, Broadcaster
from toolhub.web.live.logins import Login, login_of
from toolhub.web.live.patches import Piece, patch
from toolhub.web.live.regions import View, declared_regions

_DISMISSED = 4401
_BAD_MESSAGE = 4400
_HEARTBEAT_SECONDS = 10  # a page cannot see pings, so an empty frame tells it that the line is alive

_broadcaster_of = lru_cache(maxsize=1)(Broadcaster)


class _Tokens(RootModel[list[str]]):
    root: list[str] = Field(max_length=32)


def _same_origin(scope: dict[str, Any]) -> bool:
    """The port counts too: another local server's page shares this one's cookies."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    origin, host = headers.get(b"origin", ""), headers.get(b"host", "")
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return allowed and origin in (f"http://{host}", f"https://{host}")


class LiveConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    login: Login
    _sender: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        hub, user, login = opening.open(), self.scope["user"], None
        if self.scope["path"] == "/live/" and _same_origin(self.scope) and user.is_authenticated:
            login = await hub.aread(lambda: login_of(self.scope["session"].session_key, user))
        if login is None:
            await self.close()
            return
        await hub.aread(declared_regions)  # the first import is too slow for the event loop
        self.login = login
        self._broadcaster = _broadcaster_of(hub)
        self._tokens: dict[View, str] = {}
        # Only the latest of each view is kept, so a browser that stalls costs no more than one page.
        self._unsent: dict[str, str] = {}
        self._sent: dict[str, str] = {}
        self._ready = asyncio.Event()
        self._dismissed = False
        await self.accept()
        self._sender = asyncio.create_task(self._send_frames())
        self._broadcaster.watch(self, ())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self._dismissed:
            return
        try:
            tokens = _Tokens.model_validate_json(text_data or "").root
            self._tokens = {View.from_token(token, self.login.person): token for token in tokens}
        except (ValidationError, BadSignature):
            await self.close(_BAD_MESSAGE)
        else:
            self._sent = {}
            self._unsent = {}
            self._broadcaster.watch(self, self._tokens)

    async def disconnect(self, code: int) -> None:
        if self._sender:
            self._broadcaster.leave(self)
            self._sender.cancel()

    def show(self, view: View, html: str) -> None:
        token = self._tokens[view]
        if html != self._unsent.get(token, self._sent.get(token)):
            self._unsent[token] = html
            self._ready.set()

    def dismiss(self) -> None:
        self._dismissed = True
        self._ready.set()

    async def _wait_for_news(self) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ready.wait(), _HEARTBEAT_SECONDS)
        self._ready.clear()
        return not self._dismissed

    def _next_frame(self) -> dict[str, str | list[Piece]]:
        news, self._unsent = self._unsent, {}
        frame = {
            token: patch(self._sent[token], html) if token in self._sent else html
            for token, html in news.items()
        }
        self._sent |= news
        return frame

    async def _send_frames(self) -> None:
        with suppress(OSError, RuntimeError):  # the browser has left
            while await self._wait_for_news():
                await self.send(json.dumps(self._next_frame()))
                await asyncio.sleep(FRAME_SECONDS)
            await self.close(_DISMISSED)
