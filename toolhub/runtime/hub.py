"""The Hub: one process's handle on the shared state. It assembles the parts, and closes them in order."""

import asyncio
import logging
import secrets
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from toolhub.core.history.events import Event
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.tools.tool import Tool
from toolhub.runtime.announcer import Announcer
from toolhub.runtime.authentication import Authenticator
from toolhub.runtime.calls.apps import Apps
from toolhub.runtime.calls.service import Calls
from toolhub.runtime.controls.approvals import Approvals
from toolhub.runtime.database import Database
from toolhub.runtime.housekeeping import Housekeeper
from toolhub.runtime.manager import ToolManager
from toolhub.runtime.membership import Membership
from toolhub.runtime.scopes.base import Scope, ScopeParts
from toolhub.runtime.scopes.shared import SharedScope
from toolhub.runtime.threads import HomeLoop, WeakList
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.tracing.service import Traces
from toolhub.runtime.turns import Turns
from toolhub.store.transaction import Transaction

logger = logging.getLogger(__name__)
T = TypeVar("T")


class Hub:
    """Get it from `toolhub.open()`. Every synchronous method is safe to call inside a coroutine."""

    def __init__(self) -> None:
        self.closed = False
        self._lock = threading.Lock()
        self._closers: list[Callable[[], object]] = []
        self._scopes = WeakList[Scope]()
        self.home = HomeLoop()
        self.registry = Toolset()
        self.turns = Turns()
        self.announcer = Announcer(self._scopes.all, self.registry)

        self.database = database = Database(secrets.token_hex(8), self.announcer.announce)
        self.vault = database.vault
        self.feed = database.feed
        self.writer = database.writer
        self.authenticator = Authenticator(database)
        self.membership = Membership(database, on_join=lambda: self.housekeeper.start())
        self.traces = Traces(database, self.membership)
        self.calls = Calls(
            database, self.registry, self.membership, self.announcer, self.home, self.turns, self.traces
        )
        self.apps = Apps(database, self.calls, self.authenticator, self.turns)
        self.approvals = Approvals(database, self.registry)
        self.housekeeper: Housekeeper = Housekeeper(
            database,
            self.membership,
            self.authenticator,
            self.announcer,
            self.calls.active,
            self.calls.claims,
            self.traces,
        )
        self.scope_parts = ScopeParts(
            database, self.registry, self.membership, self.calls, self.home, self._scopes
        )
        self.shared = SharedScope(self.scope_parts)
        self.tools = ToolManager(self.shared)
        self.feed.subscribe(self._announce_peers_events)

    def on_close(self, closer: Callable[[], object]) -> None:
        """Run `closer` when the hub closes, while its loop and its writer still work."""
        self._closers.append(closer)

    def close(self) -> None:
        """Write what is unwritten and stop the threads. A script need not call this."""
        with self._lock:
            if self.closed:
                return
            self.closed = True
        for closer in reversed(self._closers):
            try:
                closer()
            except Exception:
                logger.exception("A clean-up failed.")
        self.housekeeper.close()
        self.home.close()
        self.membership.leave()
        self.traces.close()
        self.database.close()
        self.calls.close()
        self.announcer.close()

    def _announce_peers_events(self, events: list[Event]) -> None:
        self.announcer.announce_later([each for each in events if each.process != self.database.process_id])

    # The rest is public shorthand for the parts above, which say what each method does.

    @property
    def catalog(self) -> Catalog:
        return self.database.catalog

    def refresh(self) -> Catalog:
        return self.database.refresh()

    async def fresh(self) -> Catalog:
        return await self.database.fresh()

    def read(self, query: Callable[[], T]) -> T:
        return self.database.read(query)

    async def aread(self, query: Callable[[], T]) -> T:
        return await self.database.aread(query)

    def read_at_length(self, query: Callable[[], T]) -> T:
        return self.database.read_at_length(query)

    async def on_thread(self, work: Callable[[], T]) -> T:
        return await self.database.on_thread(work)

    async def check_database(self) -> None:
        await self.database.check()

    def commit(self, actor: Caller, write: Callable[[Transaction], T]) -> T:
        return self.database.commit(actor, write)

    async def acommit(self, actor: Caller, write: Callable[[Transaction], T]) -> T:
        return await self.database.acommit(actor, write)

    def tidy(self) -> None:
        self.database.read(self.housekeeper.tidy)

    def provide(self, provider: str, tools: Iterable[Tool], source: str = "") -> list[str]:
        return self.shared.provide(provider, tools, source)

    def withdraw(self, provider: str) -> None:
        self.shared.withdraw(provider)

    @property
    def serves(self) -> bool:
        return self.membership.serves

    @property
    def loop(self) -> asyncio.AbstractEventLoop:
        return self.home.loop

    def adopt_loop(self, loop: asyncio.AbstractEventLoop) -> None:
        self.home.adopt(loop)

    def announce(self, events: Sequence[Event]) -> None:
        self.announcer.announce(events)

    def announce_later(self, events: Sequence[Event]) -> None:
        self.announcer.announce_later(events)

    def add_scope(self, scope: Scope) -> None:
        self._scopes.add(scope)

    def scopes(self) -> list[Scope]:
        return self._scopes.all()
