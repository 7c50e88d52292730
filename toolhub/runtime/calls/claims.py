"""How a server picks up the approved calls that no script is waiting to run."""

from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventTopic
from toolhub.core.history.status import Status
from toolhub.runtime.calls.active import ActiveCalls
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.calls.pipeline import Pipeline
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.runtime.database import Database
from toolhub.runtime.threads import HomeLoop
from toolhub.runtime.toolsets import Toolset
from toolhub.store.models import Call, Provision


class Claims:
    def __init__(
        self, database: Database, registry: Toolset, home: HomeLoop, pipeline: Pipeline, active: ActiveCalls
    ) -> None:
        self.enabled = False  # only in a server, and only once its tools are loaded
        self._database = database
        self._registry = registry
        self._home = home
        self._pipeline = pipeline
        self._active = active
        database.feed.subscribe(self._hear)

    def dispatch(self, call_id: str) -> None:
        """Try to claim an approved call for this server. Safe from any thread."""
        if self.enabled:
            self._home.loop.call_soon_threadsafe(self._start, call_id)

    def _hear(self, events: list[Event]) -> None:
        for event in events:
            if event.topic == EventTopic.APPROVAL and event.status == Status.APPROVED:
                self.dispatch(event.call_id)

    def _start(self, call_id: str) -> None:
        if self.enabled and call_id not in self._active:
            self._active.carry(call_id, lambda: self._claim(call_id))

    async def _claim(self, call_id: str) -> None:
        database = self._database
        if call := await database.aread(lambda: self._claimable(call_id)):
            caller = database.catalog.caller(call.caller_id, call.caller)
            request = CallRequest(call.tool, None, caller, call.door, run_id=call.run_id)
            attempt = Attempt(request, self._registry, database.vault, call)
            self._active.note(attempt)
            await self._pipeline.resume(attempt, Ticket(call))

    def _claimable(self, call_id: str) -> Call | None:
        """The call, unless it belongs to a script or only another server has its tool."""
        call = Call.objects.filter(id=call_id, status=Status.APPROVED, owner=None).first()
        if call is None or call.tool in self._registry.loaded:
            return call
        elsewhere = Provision.objects.filter(tool__name=call.tool, process__serves=True)
        return None if elsewhere.exclude(process=self._database.process_id).exists() else call
