"""One task renders each watched view when it may have changed, and hands it to all who watch it."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from django.template.loader import render_to_string

from toolhub.core.errors import ToolhubError, UnavailableError
from toolhub.runtime.hub import Hub
from toolhub.store.queries.shell import call_activity
from toolhub.web.live import logins
from toolhub.web.live.regions import View

logger = logging.getLogger(__name__)

FRAME_SECONDS = 0.1
_POLL_SECONDS = 0.25  # for calls, which write no event, and for ended logins
_REFRESH_SECONDS = 5  # for what changes with time alone


class Watcher(Protocol):
    login: logins.Login

    def show(self, view: View, html: str) -> None: ...

    def dismiss(self) -> None: ...


@dataclass
class _SharedView:
    """One view's last rendering, and who watches it."""

    watchers: set[Watcher] = field(default_factory=set)
    html: str | None = None
    rendered_at: float = 0
    cost: float = 0
    due: float = 0

    def render_soon(self, rest: float, share: float) -> None:
        """Leave `rest` seconds between renderings, and use at most that share of a core."""
        self.due = min(self.due, self.rendered_at + max(rest, self.cost / share))


class Broadcaster:
    """It reads the database only while somebody watches."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._watchers: dict[Watcher, Collection[View]] = {}
        self._views: dict[View, _SharedView] = {}
        self._activity: object = None
        self._task: asyncio.Task[None] | None = None
        self._wake = asyncio.Event()

    def watch(self, watcher: Watcher, views: Collection[View]) -> None:
        """Replace what a watcher watches. It is sent each view whole, which is also how a page resyncs."""
        self.leave(watcher)
        self._watchers[watcher] = views
        for view in views:
            shared = self._views.setdefault(view, _SharedView())
            shared.watchers.add(watcher)
            # The last rendering may be older than the page, so the newcomer waits for the next.
            shared.html = None
            shared.render_soon(FRAME_SECONDS, 0.5)
        if self._task is None or self._task.done():
            self._wake = asyncio.Event()
            self._task = asyncio.create_task(self._run(), context=Context())
        self._wake.set()

    def leave(self, watcher: Watcher) -> None:
        for view in self._watchers.pop(watcher, ()):
            self._views[view].watchers.discard(watcher)
            if not self._views[view].watchers:
                del self._views[view]

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        unsubscribe = self._hub.feed.subscribe(lambda _: _call_on(loop, self._hear))
        try:
            while self._watchers and not self._hub.closed:
                self._wake.clear()
                try:
                    await self._round()
                except Exception as error:
                    if not isinstance(error, ToolhubError):
                        logger.exception("Open pages could not be updated.")
                    # They reconnect, and say meanwhile that they are not live.
                    self._dismiss(list(self._watchers))
                pause = min([_POLL_SECONDS, *(each.due - time.monotonic() for each in self._views.values())])
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), max(pause, 0.005))
        finally:
            unsubscribe()

    def _hear(self) -> None:
        for shared in self._views.values():
            shared.render_soon(FRAME_SECONDS, 0.5)
        self._wake.set()

    def _dismiss(self, watchers: Collection[Watcher]) -> None:
        for watcher in watchers:
            self.leave(watcher)
            watcher.dismiss()

    async def _round(self) -> None:
        present = {watcher.login for watcher in self._watchers}
        ended, activity = await self._hub.aread(lambda: (logins.ended(present), call_activity()))
        self._dismiss([watcher for watcher in self._watchers if watcher.login in ended])
        if activity != self._activity:
            self._activity = activity
            for view, shared in self._views.items():
                if view.follows_calls:
                    shared.render_soon(2 * _POLL_SECONDS, 0.05)
        for view, shared in sorted(self._views.items(), key=lambda each: each[1].cost):
            if shared.due <= time.monotonic():
                await self._refresh(view, shared)

    async def _refresh(self, view: View, shared: _SharedView) -> None:
        started = shared.rendered_at = time.monotonic()
        shared.due = started + _REFRESH_SECONDS
        html, shared.cost = await self._hub.aread(partial(self._render, view))
        if html != shared.html:
            shared.html = html
            for watcher in shared.watchers:
                watcher.show(view, html)

    def _render(self, view: View) -> tuple[str, float]:
        """A view that fails says so in its place, and harms no other."""
        started = time.thread_time()
        try:
            html = view.render(self._hub)
        except UnavailableError:
            raise
        except ToolhubError as error:
            html = render_to_string("shell/_broken.html", {"message": error.message})
        except Exception:
            logger.exception("The live region %s could not be rendered.", view.template)
            html = render_to_string("shell/_broken.html", {"message": "This part could not be updated."})
        return html, time.thread_time() - started


def _call_on(loop: asyncio.AbstractEventLoop, function: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # the server has stopped
        loop.call_soon_threadsafe(function)
