"""The ToolContext of a running call. Its methods may be awaited on any loop."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from django.utils import timezone

from toolhub.core import errors
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.secrets.masking import mask
from toolhub.core.tools.results import to_json
from toolhub.core.values.jsonvalues import shorten, storable
from toolhub.runtime.calls.once import OnceStore
from toolhub.runtime.calls.request import CallRequest
from toolhub.store.models import Call
from toolhub.store.writes import waiting

if TYPE_CHECKING:
    from toolhub.runtime.calls.execution import Execution


class CallContext:
    def __init__(self, execution: "Execution") -> None:
        self._execution = execution
        call = execution.call
        self.call_id, self.run_id, self.budget_id, self.caller = (
            call.id,
            call.run_id,
            call.budget_id,
            call.caller,
        )

    @property
    def approval_gate(self) -> "Gate":
        return Gate(self._execution)

    @property
    def idempotency_store(self) -> OnceStore:
        return OnceStore(self._execution)

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Any:
        execution = _starting_a_child(self._execution)
        outer, calls = execution.attempt.request, execution.hub.calls
        request = CallRequest(
            name,
            dict(arguments) if isinstance(arguments, Mapping) else {} if arguments is None else arguments,
            outer.caller,
            outer.door,
            outer.context,
            run_id=self.run_id,
            budget_id=self.budget_id,
            toolset=execution.attempt.toolset,
            parent=execution,
        )
        ticket = await calls.submit(request)
        is_held = ticket.call.status == Status.PENDING
        with _waiting_for_a_person(execution, ticket.call.id) if is_held else nullcontext():
            await calls.wait(ticket, None)
        return ticket.result()

    async def progress(self, done: float, total: float | None = None) -> None:
        await self._execution.hub.calls.report_progress(self.call_id, done, total)


class Gate:
    def __init__(self, execution: "Execution") -> None:
        self._execution = execution

    async def request(self, action: str, details: Mapping[str, Any] | None = None) -> bool:
        execution = _starting_a_child(self._execution)
        hub, row = execution.hub, self._row(action, details or {})
        with _waiting_for_a_person(execution, row.id):
            await hub.acommit(
                SYSTEM, lambda tx: waiting.hold_request(tx, row, execution.settings.approval_timeout)
            )
            decided = await hub.calls.watch(row.id, until=lambda call: call.status != Status.PENDING)
            while decided.status == Status.APPROVED:
                decided = await self._settle(decided)
        if error := decided.error:
            raise error
        return True

    async def _settle(self, request: Call) -> Call:
        hub = self._execution.hub
        catalog = await hub.fresh()
        refusal = self._execution.attempt.judge_running(catalog)
        settled = await hub.acommit(
            SYSTEM, lambda tx: waiting.settle_request(tx, request.id, catalog.revision, refusal)
        )
        return settled or request

    def _row(self, action: str, details: Mapping[str, Any]) -> Call:
        execution = self._execution
        parent, secrets = execution.call, execution.attempt.secrets
        sensitive, not_sensitive = execution.settings.sensitive, execution.settings.not_sensitive
        shown = secrets.scrub(mask(to_json(details), sensitive, not_sensitive=not_sensitive))
        return Call(
            **{
                name: getattr(parent, name)
                for name in ("tool", "namespace", "door", "caller_id", "caller", "run_id")
            },
            parent_id=parent.id,
            owner=parent.owner,
            action=storable(shorten(secrets.scrub(str(action)), 500)) or "continue",
            arguments=shown if isinstance(shown, dict) else {"details": shown},
            hold_reason="The running tool asks before it goes on.",
            created_at=timezone.now(),
        )


def _starting_a_child(execution: "Execution") -> "Execution":
    execution.has_children = True
    if execution.over:
        raise errors.CancelledError("This tool's call has already ended.")
    return execution


@contextmanager
def _waiting_for_a_person(execution: "Execution", card_id: str) -> Iterator[None]:
    """Stop the clock of this call and of every call above it, and withdraw the card if the tool gives up."""
    with ExitStack() as pauses:
        waiter: Execution | None = execution
        while waiter:
            pauses.enter_context(waiter.clock.paused())
            waiter = waiter.attempt.request.parent
        try:
            yield
        except asyncio.CancelledError:
            why, parent_id = "The tool stopped waiting for this.", execution.call.id
            execution.hub.writer.send_if_open(
                lambda tx: waiting.cancel_all(tx, why, id=card_id, parent_id=parent_id)
            )
            raise
