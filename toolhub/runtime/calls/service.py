"""`hub.calls`: how doors make calls and wait for them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from django.utils import timezone

from toolhub.core.errors import NotFoundError, UnavailableError
from toolhub.core.history.status import RAN, Status
from toolhub.core.policy.apps import app_id
from toolhub.core.policy.callers import SYSTEM, Caller, CallerKind
from toolhub.runtime.announcer import Announcer
from toolhub.runtime.calls.active import ActiveCalls
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.calls.claims import Claims
from toolhub.runtime.calls.context import CallContext, ContextParts
from toolhub.runtime.calls.endings import redacted_again
from toolhub.runtime.calls.execution import Runner
from toolhub.runtime.calls.pipeline import MakeOutcome, Pipeline
from toolhub.runtime.calls.progress import Progress
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.runtime.calls.waiters import Waiters
from toolhub.runtime.database import Database
from toolhub.runtime.membership import Membership
from toolhub.runtime.threads import HomeLoop
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.tracing.service import Traces
from toolhub.runtime.turns import Turns, end_turn, keep_turn
from toolhub.store.models import Call
from toolhub.store.queries.calls import readable_call
from toolhub.store.writes import retries, rules, waiting


class Calls:
    def __init__(
        self,
        database: Database,
        registry: Toolset,
        membership: Membership,
        announcer: Announcer,
        home: HomeLoop,
        turns: Turns,
        traces: Traces,
    ) -> None:
        self._database = database
        self._registry = registry
        self._membership = membership
        self._turns = turns
        self._traces = traces
        self._draining = False
        self._scripts: set[str] = set()
        self._progress = Progress()
        self.waiters = Waiters(database)
        parts = ContextParts(database, self.waiters, self._progress, self.submit, self.wait)
        self._runner = Runner(database, home, partial(CallContext, parts))
        self._pipeline = Pipeline(database, self.waiters, self._runner, announcer, turns, traces)
        self.active = ActiveCalls(self._pipeline.abandon)
        self.claims = Claims(database, registry, home, self._pipeline, self.active)

    async def submit(self, request: CallRequest) -> Ticket:
        """Put a call through the gates. A refusal is a ticket too; this raises only with no row written."""
        if self._draining and not request.parent:
            raise UnavailableError("This server is shutting down.", retry_after=1)
        if request.caller.kind == CallerKind.SCRIPT and request.caller.qualified_name not in self._scripts:
            await self._introduce(request.caller)
        toolset = request.toolset or self._registry
        attempt = Attempt.new(request, toolset, self._database.vault, self._owner(request))
        self._traces.begin(
            attempt.call, request.trace_contexts, request.parent.call if request.parent else None
        )
        ticket = Ticket(attempt.call, on_progress=request.on_progress, wants_go=bool(request.app))
        admitted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        let_turn_go = keep_turn()

        def on_admitted(carried_here: bool) -> None:
            let_turn_go()
            ticket.task = task if carried_here else None
            if admitted.cancelled():
                self._note_left(ticket)
            else:
                admitted.set_result(None)

        self.active.note(attempt)
        task = self.active.carry(
            attempt.call.id, lambda: self._pipeline.conduct(attempt, ticket, on_admitted), admitted
        )
        task.add_done_callback(lambda _: let_turn_go())  # for one that is never admitted
        await admitted
        return ticket

    async def attach(self, caller: Caller, call_id: str) -> Ticket:
        """A ticket for an earlier call: the caller's own, or any that its role may read."""
        try:
            call = await self._database.aread(lambda: readable_call(caller, call_id))
        except NotFoundError:
            self._turns.note_costly(caller.id, 1)  # it leaves no row, by which a loop would be noticed
            raise
        return Ticket(call, for_caller=call.caller_id == caller.id)

    async def wait(self, ticket: Ticket, seconds: float | None) -> Call:
        """The call once it has ended, or as it is after `seconds`. Cancel this when the caller leaves."""
        end_turn()
        try:
            if not ticket.call.has_ended and seconds != 0:
                with (
                    self._presence(ticket, seconds),
                    self._progress.hearing(ticket.call.id, ticket.on_progress),
                ):
                    await self._wait(ticket, seconds)
        except asyncio.CancelledError:
            self._note_left(ticket)
            raise
        if ticket.for_caller:
            with suppress(UnavailableError):  # recognising a retry without a key is best effort
                await self._note_delivery(ticket)
        if ticket.call.status in RAN and not ticket.is_fresh and self._database.catalog.redact_rules:
            ticket.call = await asyncio.to_thread(redacted_again, self._database.catalog, ticket.call)
        return ticket.call

    async def claim_for_app(self, request: CallRequest, ticket: Ticket) -> None:
        """Try to take the go of an approved call, for the request that is waiting on it."""
        request.context = None  # the one that was approved is in the seal
        attempt = Attempt(request, self._registry, self._database.vault, ticket.call)
        attempt.take_key()
        await asyncio.shield(self._pipeline.resume(attempt, ticket))
        if ticket.call.has_ended:
            await self.wait(ticket, 0)

    async def finish_for_app(self, make_outcome: MakeOutcome) -> Call:
        return await asyncio.shield(self._pipeline.finish_for_app(make_outcome, self._registry))

    def stop_admitting(self) -> None:
        """Take no more calls, and let go of callers who wait for one that this process will not run."""
        self.claims.enabled = False
        self._draining = True
        self.waiters.wake_all()

    async def drain(self, seconds: float) -> None:
        """Give the running calls time to end. Pending ones stay pending."""
        self.stop_admitting()
        await self.active.finish(seconds)

    def close(self) -> None:
        self._runner.close()

    def _owner(self, request: CallRequest) -> str | None:
        if request.app:
            return app_id(request.app)
        any_server_may_run = self._membership.serves and request.toolset is None
        return None if any_server_may_run else self._database.process_id

    async def _introduce(self, script: Caller) -> None:
        await self._database.acommit(script, lambda tx: rules.note_script(tx, script))
        self._scripts.add(script.qualified_name)

    async def _wait(self, ticket: Ticket, seconds: float | None) -> None:
        def is_over(call: Call) -> bool:
            ticket.call = call
            is_decided = ticket.wants_go and call.status != Status.PENDING
            return call.has_ended or is_decided or (self._draining and call.id not in self.active)

        if ticket.task:
            done, _ = await asyncio.wait((ticket.task,), timeout=seconds)
            if not done or ticket.call.has_ended:
                return
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.waiters.watch(ticket.call.id, is_over)

    @contextmanager
    def _presence(self, ticket: Ticket, seconds: float | None) -> Iterator[None]:
        """Let the approval card say whether the caller still waits."""
        call = ticket.call
        if not (ticket.for_caller and call.status == Status.PENDING and call.expires_at):
            yield
            return
        until = call.expires_at if seconds is None else timezone.now() + timedelta(seconds=seconds)
        self._database.writer.send_if_open(lambda tx: waiting.note_awaited(tx, call.id, until))
        try:
            yield
        except asyncio.CancelledError:
            self._database.writer.send_if_open(lambda tx: waiting.note_left(tx, call.id, until))
            raise

    def _note_left(self, ticket: Ticket) -> None:
        if ticket.for_caller and ticket.call.status != Status.REFUSED:
            self._database.writer.send_if_open(lambda tx: retries.mark_uncollected(tx, ticket.call.id))

    async def _note_delivery(self, ticket: Ticket) -> None:
        """Written before the answer leaves, so that the caller's next call is seen for what it is."""
        call = ticket.call
        if not (call.has_ended or call.app) and call.join_until is None:
            call.join_until = await self._database.acommit(
                SYSTEM, lambda tx: retries.mark_uncollected(tx, call.id)
            )
        if call.has_ended and not call.is_collected:
            await self._database.acommit(SYSTEM, lambda tx: retries.mark_collected(tx, call.id))
