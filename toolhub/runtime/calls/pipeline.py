"""The one way in. Every call from every door is carried to its end here, apart from its caller."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from toolhub.core.errors import UnavailableError
from toolhub.core.history.status import Status
from toolhub.core.policy.catalog import Catalog
from toolhub.core.tools.tool import Tool
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.calls.execution import Execution
from toolhub.runtime.calls.request import Ticket
from toolhub.store.models import Call
from toolhub.store.transaction import Transaction
from toolhub.store.writer import Job
from toolhub.store.writes import admission, outcomes, waiting

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub

_MOST_VERDICTS = 100
T = TypeVar("T")


class Pipeline:
    def __init__(self, hub: "Hub", attempt: Attempt, ticket: Ticket) -> None:
        self._hub, self._attempt, self._ticket = hub, attempt, ticket
        self._is_probe = False
        self._awaits_decision = False

    @property
    def tool(self) -> Tool | None:
        """The code that this call is running, or is about to."""
        held = getattr(self._attempt, "held", None)
        return held.tool if held and not self._awaits_decision else None

    async def conduct(self, on_admitted: Callable[[bool], None]) -> None:
        """Carry a new call. `on_admitted` hears whether this process carries it on from there.

        `Attempt.judge` asks key and scope, switches, conditions, arguments and rules. Under the revision
        lock, `admission.admit` looks for a retry first, then asks breaker, rate limits and budgets.
        """
        await self._compute(self._attempt.take_arguments)
        started = await self._commit_verdict(
            self._attempt.judge, lambda verdict: Job(verdict, admission.admit)
        )
        call = self._ticket.call
        held_here = call.status == Status.PENDING and call.owner is not None and not self._ticket.replayed
        on_admitted(started or held_here)
        if held_here:
            await self._await_decision()
            await self.resume()
        elif started:
            await self._run()

    async def resume(self) -> None:
        """Claim a call if it is approved, asking every gate again, and run it."""
        while self._ticket.call.status == Status.APPROVED:
            try:
                started = await self._commit_verdict(self._attempt.judge_approved, _claim_job)
            except UnavailableError:
                if self._ticket.call.owner is None or self._hub.closed:
                    return  # it stays approved, for any server's next look
                await asyncio.sleep(0.5)
                continue
            self._ticket.replayed = False
            if started:
                await self._run()

    def abandon(self) -> None:
        """The loop is ending under the call. The row must not be left open."""
        call_id, process = self._attempt.call.id, self._hub.membership.process.id

        def write(tx: Transaction) -> None:
            outcomes.interrupt(tx, Call.objects.filter(id=call_id, owner=process), "Its event loop ended.")
            waiting.cancel_all(tx, "The script stopped waiting for this call.", id=call_id, owner=process)

        self._hub.writer.send_if_open(write)

    async def _commit_verdict(
        self, judge: Callable[[Catalog], admission.Admission], as_job: Callable[[admission.Admission], Job]
    ) -> bool:
        """Decide, and commit if nothing has changed since. True when the call is now this task's to run."""
        catalog = self._hub.catalog
        for _ in range(_MOST_VERDICTS):
            verdict = await self._compute(judge, catalog)
            job = await self._hub.writer.acommit(as_job(verdict))
            if admitted := job.result():
                self._ticket.call, self._ticket.replayed = admitted
                if not admitted.replayed:
                    self._attempt.call, self._is_probe = admitted.call, verdict.tripped
                self._hub.announce(job.events)
                return bool(admitted.call.status == Status.RUNNING and not admitted.replayed)
            catalog = await self._hub.fresh()
        raise UnavailableError("The settings are changing too fast to decide on this call.", retry_after=1)

    async def _compute(self, work: Callable[..., T], *arguments: Catalog) -> T:
        """Checking large arguments takes seconds, which the loop's other calls must not wait out."""
        return await asyncio.to_thread(work, *arguments) if self._attempt.is_large else work(*arguments)

    async def _await_decision(self) -> None:
        self._awaits_decision = True
        call = await self._hub.calls.watch(
            self._ticket.call.id, until=lambda call: call.status != Status.PENDING
        )
        self._ticket.call = self._attempt.call = call
        self._awaits_decision = False

    async def _run(self) -> None:
        execution = Execution(self._hub, self._attempt, is_probe=self._is_probe)
        outcome = await execution.run()
        job = await self._hub.calls.commit_stubbornly(Job(outcome, outcomes.finish))
        ticket, committed = self._ticket, job.result()
        if isinstance(committed, Call):
            ticket.call = committed
        else:
            vars(ticket.call).update(committed)
        if ticket.call.status == outcome.status:
            ticket.returned, ticket.cause = (execution.ending.value,), execution.ending.error
        self._hub.calls.waiters.wake(ticket.call.id)
        self._hub.announce(job.events)
        self._hub.calls.announce_executed(self._attempt.toolset, ticket.call)


def _claim_job(verdict: admission.Admission) -> Job:
    return Job(lambda tx: admission.claim(tx, verdict))
