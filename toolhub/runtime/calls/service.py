"""`hub.calls`: how doors make calls and wait for them, and how a server picks up approved ones."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from django.utils import timezone

from toolhub.core import limits
from toolhub.core.errors import UnavailableError
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind, EventTopic
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import SYSTEM, Caller
from toolhub.core.tools.tool import Tool
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.calls.lookup import claimable, readable_call
from toolhub.runtime.calls.pipeline import Pipeline
from toolhub.runtime.calls.request import CallRequest, OnProgress, Ticket
from toolhub.runtime.calls.waiters import Waiters
from toolhub.runtime.logs import current_call
from toolhub.runtime.threads import DaemonPool
from toolhub.runtime.toolsets import Toolset
from toolhub.store.models import Call
from toolhub.store.writer import Job
from toolhub.store.writes import retries, waiting

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub

logger = logging.getLogger(__name__)
_OUTAGE_PAUSE_SECONDS = 0.25


class Calls:
    def __init__(self, hub: "Hub") -> None:
        self._hub = hub
        self.waiters = Waiters()
        self.claiming = False
        self._draining = False
        self._active: dict[str, Pipeline | None] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._threads: dict[str, DaemonPool] = {}
        self._progress: dict[str, list[tuple[OnProgress, asyncio.AbstractEventLoop]]] = {}

    async def submit(self, request: CallRequest) -> Ticket:
        """Put a call through the gates. A refusal is a ticket too; this raises only with no row written."""
        hub = self._hub
        if self._draining and not request.parent:
            raise UnavailableError("This server is shutting down.", retry_after=1)
        any_server_may_run = hub.serves and request.toolset is None
        owner = None if any_server_may_run else hub.membership.process.id
        attempt = Attempt.new(request, request.toolset or hub.registry, hub.vault, owner)
        ticket = Ticket(attempt.call, on_progress=request.on_progress)
        pipeline = self._active[attempt.call.id] = Pipeline(hub, attempt, ticket)
        admitted: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        def on_admitted(carried_here: bool) -> None:
            ticket.task = task if carried_here else None
            if admitted.cancelled():
                self._note_left(ticket)
            else:
                admitted.set_result(None)

        task = self._spawn(attempt.call.id, lambda: pipeline.conduct(on_admitted), admitted)
        await admitted
        return ticket

    async def attach(self, caller: Caller, call_id: str) -> Ticket:
        """A ticket for an earlier call: the caller's own, or any that its role may read."""
        call = await self._hub.aread(lambda: readable_call(caller, call_id))
        return Ticket(call, for_caller=call.caller_id == caller.id)

    async def wait(self, ticket: Ticket, seconds: float | None) -> Call:
        """The call once it has ended, or as it is after `seconds`. Cancel this when the caller leaves."""
        try:
            if not ticket.call.has_ended and seconds != 0:
                with self._presence(ticket, seconds), self._hearing_progress(ticket):
                    await self._wait(ticket, seconds)
        except asyncio.CancelledError:
            self._note_left(ticket)
            raise
        if ticket.for_caller:
            with suppress(UnavailableError):  # recognising a retry without a key is best effort
                await self._note_delivery(ticket)
        return ticket.call

    async def watch(self, call_id: str, until: Callable[[Call], bool]) -> Call:
        """The call's row, once `until` holds for it."""
        with self.waiters.watching(call_id) as waiter:
            while True:
                waiter.changed.clear()
                try:
                    call = await self._hub.aread(lambda: Call.objects.get(id=call_id))
                except UnavailableError:
                    await asyncio.sleep(_OUTAGE_PAUSE_SECONDS)
                    continue
                if until(call):
                    return call
                waiter.seen = call.status
                await waiter.changed.wait()

    async def commit_stubbornly(self, job: Job) -> Job:
        """For what has already happened: wait out an outage rather than lose it."""
        while isinstance((await self._hub.writer.acommit(job)).error, UnavailableError):
            await asyncio.sleep(_OUTAGE_PAUSE_SECONDS)
        return job

    def dispatch(self, call_id: str) -> None:
        """Try to claim an approved call for this server. Safe from any thread."""
        if self.claiming:
            self._hub.loop.call_soon_threadsafe(self._start_claim, call_id)

    def hear(self, events: list[Event]) -> None:
        for event in events:
            if event.topic == EventTopic.APPROVAL:
                self.waiters.wake(event.call_id)
                if event.status == Status.APPROVED:
                    self.dispatch(event.call_id)

    def announce_executed(self, toolset: Toolset, call: Call) -> None:
        for scope in self._hub.scopes():
            if EventKind.TOOL_EXECUTED in scope.listeners and scope.toolset in (toolset, self._hub.registry):
                data = {"call_id": call.id, "status": str(call.status), "duration": call.duration}
                scope.listeners.emit(
                    Event(EventKind.TOOL_EXECUTED, call.tool, timezone.now(), call.caller, data=data)
                )

    async def report_progress(self, call_id: str, done: float, total: float | None) -> None:
        for listener, loop in self._progress.get(call_id, ()):
            # A caller that has gone, or does not read, must not hold the tool up.
            with suppress(Exception):
                sending = asyncio.run_coroutine_threadsafe(_tell(listener, done, total), loop)
                await asyncio.wait_for(asyncio.wrap_future(sending), 1)

    def threads_for(self, tool: str) -> DaemonPool:
        """Each tool has its own, so that one that hangs starves no other."""
        return self._threads.get(tool) or self._threads.setdefault(
            tool, DaemonPool(f"toolhub-tool-{tool}", limits.THREADS_PER_TOOL)
        )

    def active_ids(self) -> set[str]:
        return set(self._active.copy())

    async def drained(self, tools: Collection[Tool]) -> None:
        """Wait until no call is running on these very Tool objects."""
        wanted = {id(tool) for tool in tools}
        while any(each and id(each.tool) in wanted for each in self._active.copy().values()):
            await asyncio.sleep(0.02)

    def stop_admitting(self) -> None:
        """Take no more calls, and let go of callers who wait for one that this process will not run."""
        self.claiming, self._draining = False, True
        self.waiters.wake_all()

    async def drain(self, seconds: float) -> None:
        """Give the running calls time to end. Pending ones stay pending."""
        self.stop_admitting()
        loop = asyncio.get_running_loop()
        if tasks := [task for task in self._tasks.copy() if task.get_loop() is loop]:
            _, unfinished = await asyncio.wait(tasks, timeout=seconds)
            for task in unfinished:
                task.cancel()

    def close(self) -> None:
        for pool in self._threads.values():
            pool.close()

    def _spawn(
        self,
        call_id: str,
        work: Callable[[], Awaitable[None]],
        admitted: "asyncio.Future[None] | None" = None,
    ) -> "asyncio.Task[None]":
        async def carry() -> None:
            current_call.set(call_id)
            try:
                await work()
            except asyncio.CancelledError:
                if pipeline := self._active[call_id]:
                    pipeline.abandon()
                raise
            except Exception as error:
                if admitted and not admitted.done():
                    admitted.set_exception(error)
                elif not isinstance(error, UnavailableError):
                    logger.exception("The call could not be carried to its end.")
            finally:
                del self._active[call_id]

        task = asyncio.create_task(carry())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _start_claim(self, call_id: str) -> None:
        async def claim() -> None:
            hub = self._hub
            if found := await hub.aread(lambda: claimable(hub, call_id)):
                call, caller = found
                request = CallRequest(call.tool, None, caller, call.door, run_id=call.run_id)
                pipeline = Pipeline(hub, Attempt(request, hub.registry, hub.vault, call), Ticket(call))
                self._active[call_id] = pipeline
                await pipeline.resume()

        if self.claiming and call_id not in self._active:
            self._active[call_id] = None
            self._spawn(call_id, claim)

    async def _wait(self, ticket: Ticket, seconds: float | None) -> None:
        def is_over(call: Call) -> bool:
            ticket.call = call
            return call.has_ended or (self._draining and call.id not in self._active)

        if ticket.task:
            done, _ = await asyncio.wait((ticket.task,), timeout=seconds)
            if not done or ticket.call.has_ended:
                return
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.watch(ticket.call.id, is_over)

    @contextmanager
    def _presence(self, ticket: Ticket, seconds: float | None) -> Iterator[None]:
        """Let the approval card say whether the caller still waits."""
        call = ticket.call
        if not (ticket.for_caller and call.status == Status.PENDING and call.expires_at):
            yield
            return
        until = call.expires_at if seconds is None else timezone.now() + timedelta(seconds=seconds)
        self._hub.writer.send_if_open(lambda tx: waiting.note_awaited(tx, call.id, until))
        try:
            yield
        except asyncio.CancelledError:
            self._hub.writer.send_if_open(lambda tx: waiting.note_left(tx, call.id, until))
            raise

    @contextmanager
    def _hearing_progress(self, ticket: Ticket) -> Iterator[None]:
        if ticket.on_progress is None:
            yield
            return
        call_id, entry = ticket.call.id, (ticket.on_progress, asyncio.get_running_loop())
        self._progress[call_id] = [*self._progress.get(call_id, ()), entry]
        try:
            yield
        finally:
            if others := [each for each in self._progress.pop(call_id, ()) if each is not entry]:
                self._progress[call_id] = others

    def _note_left(self, ticket: Ticket) -> None:
        if ticket.for_caller and ticket.call.status != Status.REFUSED:
            self._hub.writer.send_if_open(lambda tx: retries.mark_uncollected(tx, ticket.call.id))

    async def _note_delivery(self, ticket: Ticket) -> None:
        """Written before the answer leaves, so that the caller's next call is seen for what it is."""
        call = ticket.call
        if not call.has_ended and call.join_until is None:
            call.join_until = await self._hub.acommit(
                SYSTEM, lambda tx: retries.mark_uncollected(tx, call.id)
            )
        if call.has_ended and not call.is_collected:
            await self._hub.acommit(SYSTEM, lambda tx: retries.mark_collected(tx, call.id))


async def _tell(listener: OnProgress, done: float, total: float | None) -> None:
    if inspect.isawaitable(sending := listener(done, total)):
        await sending
