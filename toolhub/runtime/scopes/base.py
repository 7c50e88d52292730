"""What the hub's and an agent's tools have in common."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from toolhub.core.errors import suggestion
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed
from toolhub.core.secrets.sensitive import near_misses
from toolhub.core.tools.tool import Tool
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.runtime.calls.service import Calls
from toolhub.runtime.controls.tools import reset_breaker
from toolhub.runtime.database import Database
from toolhub.runtime.listeners import Listeners
from toolhub.runtime.membership import Membership
from toolhub.runtime.threads import HomeLoop, WeakList
from toolhub.runtime.toolsets import LoadedTool, Toolset
from toolhub.store.queries.breakers import BreakerMetrics, breaker_metrics
from toolhub.store.writes.declarations import Declared

logger = logging.getLogger(__name__)


def warn_if_mistyped(namespace: str, used: Collection[str]) -> None:
    """Only a warning, since a namespace may be switched before its tools join it."""
    if namespace not in used and (hint := suggestion(namespace, used)):
        logger.warning("No tool is in the namespace %r.%s", namespace, hint)


@dataclass(frozen=True)
class ScopeParts:
    """What every scope of one hub works with."""

    database: Database
    registry: Toolset
    membership: Membership
    calls: Calls
    home: HomeLoop
    scopes: "WeakList[Scope]"


class Scope(ABC):
    door: str

    def __init__(self, parts: ScopeParts, toolset: Toolset, caller: Caller) -> None:
        self.parts = parts
        self.database = parts.database
        self.toolset = toolset
        self.caller = caller
        self.listeners = Listeners(lambda: parts.home.loop)
        parts.scopes.add(self)

    @abstractmethod
    def register(self, tools: Sequence[Tool], options: Mapping[str, Any]) -> None:
        """All of them, or none."""

    @abstractmethod
    def change(self, name: str, settings: Mapping[str, Any]) -> None: ...

    @abstractmethod
    def switch_namespace(self, name: str, enabled: bool) -> None: ...

    @abstractmethod
    def get_state(self) -> dict[str, Any]: ...

    @abstractmethod
    def load_state(self, state: Any) -> None: ...

    @abstractmethod
    def hears(self, event: Event) -> bool:
        """Whether a stored event concerns this scope's listeners."""

    def listed(self, catalog: Catalog) -> list[Governed]:
        return self.toolset.all(catalog)

    def find(self, name: str, catalog: Catalog) -> Governed | None:
        return self.toolset.governed(name, catalog)

    def unregister(self, names: Collection[str]) -> bool:
        with self.toolset.lock:
            gone = self.drop(names)
        self.announce([], gone)
        return bool(gone)

    async def call(self, name: str, arguments: Any, **options: Any) -> Ticket:
        """Make a call as this scope's caller, and wait for its end."""
        request = CallRequest(name, arguments, self.caller, self.door, toolset=self.toolset, **options)
        ticket = await self.parts.calls.submit(request)
        await self.parts.calls.wait(ticket, None)
        return ticket

    def breaker_metrics(self, tool: Governed) -> BreakerMetrics:
        return self.database.read(lambda: breaker_metrics(tool.name, tool.settings.breaker, timezone.now()))

    def reset_breaker(self, tool: Governed) -> None:
        reset_breaker(self.database, self.caller, tool.name)

    def declare(self, tools: Mapping[str, LoadedTool]) -> None:
        """Store their declarations. Do it before loading them, so that a failure leaves all as it was."""
        declared = {name: Declared(each.provider, each.tool.declaration) for name, each in tools.items()}
        self.parts.membership.declare(declared)

    def load(self, tools: Mapping[str, LoadedTool]) -> list[str]:
        """Under the toolset's lock. Gives the names that are new."""
        new = [name for name in tools if name not in self.toolset.loaded]
        for each in tools.values():
            self._warn_of_near_misses(each.tool)
        self.toolset.loaded.update(tools)
        self.toolset.changed(*tools)
        return new

    def _warn_of_near_misses(self, tool: Tool) -> None:
        """Names that waited for the tool could not be checked. To refuse now would break its program."""
        layers = (self.database.catalog.tools.get(tool.name), self.toolset.layer(tool.name))
        names = [name for each in layers if each for name in each.overrides.get("sensitive", ())]
        earlier = self.toolset.loaded.get(tool.name)
        if not names or (earlier and earlier.tool.parameters == tool.parameters):
            return
        for name, nearest in near_misses(dict.fromkeys(names), tool.parameters):
            logger.warning(
                "Tool %r has %r marked sensitive, but has no such argument. Did you mean %r? "
                "Until the name is mended, it hides nothing.",
                tool.name,
                name,
                nearest,
            )

    def drop(self, names: Collection[str]) -> list[str]:
        """Under the toolset's lock. Gives the names that were loaded."""
        if gone := [name for name in names if self.toolset.loaded.pop(name, None)]:
            self.toolset.changed(*gone)
            others = [scope.toolset.loaded for scope in self.parts.scopes.all()]
            self.parts.membership.withdraw(
                [name for name in gone if not any(name in loaded for loaded in others)]
            )
        return gone

    def announce(self, new: Collection[str], gone: Collection[str] = ()) -> None:
        """Outside the lock, since a listener may wait for another thread that uses these tools."""
        for name in gone:
            self.emit(EventKind.TOOL_UNREGISTERED, name)
        for name in new if EventKind.TOOL_REGISTERED in self.listeners else ():
            if tool := self.toolset.governed(name, self.database.catalog):
                enabled = not tool.off(timezone.now())
                self.emit(EventKind.TOOL_REGISTERED, name, namespace=tool.settings.namespace, enabled=enabled)

    def emit(self, kind: EventKind, name: str, **data: Any) -> None:
        self.listeners.emit(
            Event(kind.value, name, timezone.now(), self.caller.name, data=data, actor_id=self.caller.id)
        )
