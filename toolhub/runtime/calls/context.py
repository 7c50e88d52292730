"""The ToolContext of a running call. Its methods may be awaited on any loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from toolhub.core import errors
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.policy.sign_offs import SignOff, Tally
from toolhub.core.secrets.masking import mask
from toolhub.core.tools.options import checked_settings
from toolhub.core.tools.results import to_json
from toolhub.core.values.jsonvalues import shorten, storable
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.calls.once import OnceStore
from toolhub.runtime.calls.progress import Progress
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.runtime.calls.running import RunningCall
from toolhub.runtime.calls.waiters import Waiters
from toolhub.runtime.database import Database
from toolhub.runtime.gates.order import GATES
from toolhub.runtime.gates.walk import conclude, judge
from toolhub.store.models import Call
from toolhub.store.transaction import Transaction
from toolhub.store.writes import decisions, waiting
from toolhub.store.writes.decisions import Required

_INHERITED = ("tool", "namespace", "door", "caller_id", "caller", "user", "user_id", "run_id", "context")


@dataclass(frozen=True)
class ContextParts:
    """What a running tool may use of its hub."""

    database: Database
    waiters: Waiters
    progress: Progress
    submit: Callable[[CallRequest], Awaitable[Ticket]]
    wait: Callable[[Ticket, float | None], Awaitable[Call]]


class CallContext:
    def __init__(self, parts: ContextParts, attempt: Attempt, running: RunningCall) -> None:
        self._parts = parts
        self._attempt = attempt
        self._running = running
        self.call_id = running.call.id
        self.run_id = running.call.run_id
        self.budget_id = running.call.budget_id
        self.caller = running.call.caller
        self.user = running.call.user
        self.user_id = running.call.user_id
        self.user_verified = running.call.user_verified

    @property
    def approval_gate(self) -> "StepApproval":
        return StepApproval(self._parts, self._attempt, self._running)

    @property
    def idempotency_store(self) -> OnceStore:
        return OnceStore(self._parts.database, self._running.call)

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Any:
        parts, running, outer = self._parts, self._running, self._attempt.request
        _start_a_child(running)
        request = CallRequest(
            name,
            dict(arguments) if isinstance(arguments, Mapping) else {} if arguments is None else arguments,
            outer.caller,
            outer.door,
            outer.context,
            run_id=self.run_id,
            budget_id=self.budget_id,
            toolset=self._attempt.toolset,
            parent=running,
        )
        ticket = await parts.submit(request)
        is_held = ticket.call.status == Status.PENDING
        with _waiting_for_a_person(parts.database, running, ticket.call.id) if is_held else nullcontext():
            await parts.wait(ticket, None)
        return ticket.result()

    async def progress(self, done: float, total: float | None = None) -> None:
        await self._parts.progress.report(self.call_id, done, total)


class StepApproval:
    """A running tool's way to ask for approval of a step of its own."""

    def __init__(self, parts: ContextParts, attempt: Attempt, running: RunningCall) -> None:
        self._database = parts.database
        self._waiters = parts.waiters
        self._attempt = attempt
        self._running = running

    async def request(
        self,
        action: str,
        details: Mapping[str, Any] | None = None,
        *,
        approvers: Sequence[str] | None = None,
        approvals: int | None = None,
    ) -> Any:
        asked = {"approvers": approvers, "approvals": approvals}
        asked = checked_settings(
            "The request", {name: each for name, each in asked.items() if each is not None}
        )
        _start_a_child(self._running)
        row, seconds = self._row(action, details or {}), self._running.settings.approval_timeout
        if sign_off := SignOff.of(asked):
            row.sign_offs = [Tally(sign_off).stored]
        caller = self._attempt.request.caller
        with _waiting_for_a_person(self._database, self._running, row.id):
            await self._database.acommit(SYSTEM, lambda tx: waiting.hold_request(tx, row, caller, seconds))
            while not row.has_ended:
                row = await self._waiters.watch(row.id, until=lambda call: call.status != Status.PENDING)
                if row.status == Status.APPROVED:
                    row = await self._settle(row)
        if error := row.error:
            raise error
        return list(row.approved_by) if asked else True

    async def _settle(self, request: Call) -> Call:
        await self._database.fresh()
        question = self._attempt.question_running(
            await self._database.catalog_for(self._attempt.request.caller)
        )
        verdict = judge(question, [gate for gate in GATES if gate.while_running], approved=True)

        def write(tx: Transaction) -> Call:
            if question.catalog.revision < tx.gate:
                return request  # to be judged again
            row = Call.objects.get(id=request.id)
            if row.status == Status.APPROVED:
                decisions.review(tx, row, Required.of(question.tool, ()))
            if row.status == Status.APPROVED:
                refusal = conclude(question, verdict, approved=True).refusal
                error = refusal.scrubbed(self._running.secrets) if refusal else None
                waiting.end_waiting(tx, row, Status.REFUSED if error else Status.SUCCEEDED, error)
            return row

        return await self._database.acommit(SYSTEM, write)

    def _row(self, action: str, details: Mapping[str, Any]) -> Call:
        parent, secrets, settings = self._running.call, self._running.secrets, self._running.settings
        shown = secrets.scrub(
            mask(to_json(details), settings.sensitive, not_sensitive=settings.not_sensitive)
        )
        return Call(
            **{name: getattr(parent, name) for name in _INHERITED},
            parent_id=parent.id,
            owner=parent.owner,
            trace=parent.trace,
            action=storable(shorten(secrets.scrub(str(action)), 500)) or "continue",
            arguments=shown if isinstance(shown, dict) else {"details": shown},
            hold_reason="The running tool asks before it goes on.",
            created_at=timezone.now(),
        )


def _start_a_child(running: RunningCall) -> None:
    running.has_children = True
    if running.over:
        raise errors.CancelledError("This tool's call has already ended.")


@contextmanager
def _waiting_for_a_person(database: Database, running: RunningCall, card_id: str) -> Iterator[None]:
    """Stop the clock of this call and of every call above it, and withdraw the card if the tool gives up."""
    with ExitStack() as pauses:
        waiter: RunningCall | None = running
        while waiter:
            pauses.enter_context(waiter.clock.paused())
            waiter = waiter.parent
        try:
            yield
        except asyncio.CancelledError:
            why, parent_id = "The tool stopped waiting for this.", running.call.id
            database.writer.send_if_open(
                lambda tx: waiting.cancel_all(tx, why, id=card_id, parent_id=parent_id)
            )
            raise
