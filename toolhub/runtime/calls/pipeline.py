"""The one way in. Every call from every door is carried to its end here, apart from its caller."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from toolhub.core import limits
from toolhub.core.errors import AlreadyDecidedError, RefusalError, UnavailableError
from toolhub.core.history.status import Status
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.earlier import Started
from toolhub.runtime.announcer import Announcer
from toolhub.runtime.calls.admission import Admission, Admitted, admit, claim, judge_approved, judge_new
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.calls.execution import Execution, Runner
from toolhub.runtime.calls.refusal_bursts import RefusalBursts
from toolhub.runtime.calls.request import Ticket
from toolhub.runtime.calls.waiters import Waiters
from toolhub.runtime.database import Database
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.tracing.service import Traces
from toolhub.runtime.turns import COSTLY_SECONDS, Turns
from toolhub.store.models import Call
from toolhub.store.queries.started_tools import RunKey
from toolhub.store.transaction import Transaction
from toolhub.store.writer import Bulk, Job, Write
from toolhub.store.writes import outcomes, waiting

MakeOutcome = Callable[[Catalog], Awaitable[outcomes.Outcome]]
_Answer = Admitted | RefusalError | None
_MOST_RUNS = 10_000


@dataclass(frozen=True)
class Pipeline:
    database: Database
    waiters: Waiters
    runner: Runner
    announcer: Announcer
    turns: Turns
    traces: Traces
    refusals: RefusalBursts = field(default_factory=RefusalBursts)
    # What each run had started when this process last looked. It is a guess, which the lock checks.
    runs: dict[RunKey, Started] = field(default_factory=dict)

    async def conduct(self, attempt: Attempt, ticket: Ticket, on_admitted: Callable[[bool], None]) -> None:
        """Carry a new call. `on_admitted` hears whether this process carries it on from there."""
        trace = attempt.call.trace
        started = await self._commit_verdict(attempt, ticket, judge_new, partial(Bulk, admit))
        call = ticket.call
        if call.status == Status.REFUSED:
            self._note_refusal(call, None if ticket.replayed else trace)
        is_ours = call.owner == self.database.process_id
        held_here = call.status == Status.PENDING and is_ours and not ticket.replayed
        on_admitted(started or held_here)
        if started:
            await self._run(attempt, ticket)
        while held_here and ticket.call.status == Status.PENDING:  # an approval may stop counting
            await self._await_decision(attempt, ticket)
            await self.resume(attempt, ticket)
        if held_here and trace and not ticket.call.started_at:
            await self.traces.send_owed_now()

    async def resume(self, attempt: Attempt, ticket: Ticket) -> None:
        """Claim a call if it is approved, asking the gates again, and run it."""
        while ticket.call.status == Status.APPROVED:
            attempt.call = ticket.call
            try:
                started = await self._commit_verdict(attempt, ticket, judge_approved, _claiming)
            except UnavailableError:
                if ticket.call.owner != self.database.process_id or self.database.closed:
                    return  # it stays approved, for any server's next look or its app's next request
                await asyncio.sleep(0.5)
                continue
            ticket.replayed = False
            if started:
                await self._run(attempt, ticket)

    async def finish_for_app(self, make_outcome: MakeOutcome, toolset: Toolset) -> Call:
        outcome, job = await self._commit_outcome(make_outcome, outcomes.report, self.database.writer.acommit)
        if isinstance(committed := job.result(), AlreadyDecidedError):
            raise committed
        vars(outcome.call).update(committed)
        self._send_span(outcome.call)
        self._tell_ended(outcome.call, job, toolset)
        return outcome.call

    def abandon(self, call_id: str) -> None:
        """The loop is ending under the call. The row must not be left open."""

        def write(tx: Transaction) -> None:
            outcomes.interrupt(tx, Call.objects.filter(id=call_id, owner=tx.process), "Its event loop ended.")
            waiting.cancel_all(tx, "The script stopped waiting for this call.", id=call_id, owner=tx.process)

        self.database.writer.send_if_open(write)

    async def _commit_verdict(
        self,
        attempt: Attempt,
        ticket: Ticket,
        judge: Callable[[Attempt, Catalog], Admission],
        as_work: Callable[[Admission], Write[_Answer] | Bulk[Admission, _Answer]],
    ) -> bool:
        """Decide, and commit if nothing has changed since. True when the call is now this task's to run."""
        catalog = await self.database.catalog_for(attempt.request.caller)
        run = RunKey.of(attempt.call)
        attempt.started = self.runs.get(run, {})
        for _ in range(limits.MOST_VERDICTS):
            admission = await self._judge(attempt, partial(judge, attempt, catalog))
            admission.is_past_burst = self.refusals.is_past(attempt.call)
            job = await self.database.writer.acommit(Job(as_work(admission)))
            if attempt.started:
                if len(self.runs) > _MOST_RUNS:
                    self.runs.clear()
                self.runs[run] = attempt.started
            if isinstance(admitted := job.result(), RefusalError):
                raise admitted
            if admitted:
                ticket.call, ticket.replayed = admitted
                if refusal := admission.verdict.refusal:
                    ticket.refusal = refusal.error
                if not admitted.replayed:
                    attempt.call = admitted.call
                    attempt.is_probe = admitted.call.tool in catalog.tripped
                self.announcer.announce(job.events)
                return bool(admitted.call.status == Status.RUNNING and not admitted.replayed)
            if attempt.request.has_left:
                raise UnavailableError("The app left before it could be told to go.")
            catalog = await self.database.fresh()
        raise UnavailableError("The settings are changing too fast to decide on this call.", retry_after=1)

    async def _judge(self, attempt: Attempt, judge: Callable[[], Admission]) -> Admission:
        """Checking large arguments takes seconds, which the loop's other calls must not wait out."""

        def timed() -> Admission:
            began = time.thread_time()
            admission = judge()
            if (cost := time.thread_time() - began) > COSTLY_SECONDS:
                self.turns.note_costly(attempt.call.caller_id, 10 * cost)
            return admission

        return await asyncio.to_thread(timed) if attempt.is_large else timed()

    def _note_refusal(self, call: Call, trace: str | None) -> None:
        """One that is only counted on an earlier row has no span, so a flood costs the collector nothing."""
        self.refusals.note(call)
        if trace and (not call.repeat_cause or call.repeats == 0):
            self.traces.send(call, trace)
        if call.repeat_cause:
            self.turns.note_costly(call.caller_id, 1)

    async def _await_decision(self, attempt: Attempt, ticket: Ticket) -> None:
        attempt.awaits_decision = True
        call = await self.waiters.watch(ticket.call.id, until=lambda call: call.status != Status.PENDING)
        ticket.call = call
        attempt.awaits_decision = False

    async def _run(self, attempt: Attempt, ticket: Ticket) -> None:
        if attempt.request.app:
            ticket.go = attempt.arguments
            return
        execution = Execution(self.runner, attempt)
        await execution.run()
        commit = self.database.commit_with_retry
        outcome, job = await self._commit_outcome(execution.outcome, outcomes.finish, commit)
        if isinstance(committed := job.result(), Call):
            ticket.call = committed
        else:
            vars(ticket.call).update(committed)
            self._send_span(ticket.call)
        ticket.is_fresh = True
        if execution.ending and ticket.call.status == outcome.status and not execution.is_redacted:
            ticket.returned = (execution.ending.value,)
            ticket.cause = execution.ending.error
        self._tell_ended(ticket.call, job, attempt.toolset)

    async def _commit_outcome(
        self,
        make_outcome: MakeOutcome,
        write: Callable[[Transaction, list[outcomes.Outcome]], Iterator[Any]],
        commit: Callable[[Job[Any]], Awaitable[Job[Any]]],
    ) -> tuple[outcomes.Outcome, Job[Any]]:
        """It is made again if the `redact` rules have changed meanwhile."""
        while True:
            outcome = await make_outcome(self.database.catalog)
            if outcome.call.trace and not self.traces.is_on:
                outcome.owed_trace = outcome.call.trace
            job = await commit(Job(Bulk(write, outcome)))
            if job.result() is not None:
                return outcome, job
            with suppress(UnavailableError):
                await self.database.fresh()

    def _send_span(self, call: Call) -> None:
        if call.trace:
            self.traces.send(call, call.trace)

    def _tell_ended(self, call: Call, job: Job[Any], toolset: Toolset) -> None:
        self.waiters.wake(call.id)
        self.announcer.announce(job.events)
        self.announcer.announce_executed(toolset, call)


def _claiming(admission: Admission) -> Write[Admitted | None]:
    return lambda tx: claim(tx, admission)
