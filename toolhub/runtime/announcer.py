"""Telling users' listeners what has happened."""

from collections.abc import Callable, Sequence
from typing import Protocol

from django.utils import timezone

from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind
from toolhub.runtime.listeners import Listeners
from toolhub.runtime.threads import DaemonPool
from toolhub.runtime.toolsets import Toolset
from toolhub.store.models import Call


class Audience(Protocol):
    """The hub's tools or an agent's, with the listeners that were added to them."""

    listeners: Listeners
    toolset: Toolset

    def hears(self, event: Event) -> bool: ...


class Announcer:
    def __init__(self, audiences: Callable[[], Sequence[Audience]], registry: Toolset) -> None:
        self._audiences = audiences
        self._registry = registry
        self._thread = DaemonPool("toolhub-listeners", 1)

    def announce(self, events: Sequence[Event]) -> None:
        """Call the listeners on this thread."""
        for event in events:
            for audience in self._audiences():
                if event.kind in audience.listeners and audience.hears(event):
                    audience.listeners.emit(event)

    def announce_later(self, events: Sequence[Event]) -> None:
        """Call them on a thread of their own, so that a slow one holds up nothing of the hub's."""
        if any(event.kind in each.listeners for each in self._audiences() for event in events):
            self._thread.submit(lambda: self.announce(events))

    def announce_executed(self, toolset: Toolset, call: Call) -> None:
        kind = EventKind.TOOL_EXECUTED
        for audience in self._audiences():
            if kind in audience.listeners and audience.toolset in (toolset, self._registry):
                data = {"call_id": call.id, "status": str(call.status), "duration": call.duration}
                audience.listeners.emit(
                    Event(
                        kind.value, call.tool, timezone.now(), call.caller, data=data, actor_id=call.caller_id
                    )
                )

    def close(self) -> None:
        self._thread.close()
