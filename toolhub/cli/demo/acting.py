"""Acting as the demo's agents and people, through the pipeline and the controls that any door uses."""

import asyncio
import random
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

from toolhub.cli.demo.clock import PastClock
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.runtime.hub import Hub

T = TypeVar("T")
_LONGEST_CALL_SECONDS = 30


@dataclass
class Past:
    hub: Hub
    clock: PastClock
    chance: random.Random = field(default_factory=lambda: random.Random(1))  # each demo has the same week
    orders: list[dict[str, Any]] = field(default_factory=list)  # placed, and not yet complained of

    def caller(self, name: str) -> Caller:
        catalog = self.hub.catalog
        return next(each for each in (*catalog.keys.values(), *catalog.people.values()) if each.name == name)

    def customer(self) -> str:
        return f"customer-{self.chance.randrange(10, 100)}"

    def run(self, agent: str, kind: str, asked: str, user: str | None = None, door: str = "mcp") -> "Run":
        return Run(
            self, self.caller(agent), f"{kind}-{self.chance.randrange(10_000, 100_000)}", asked, user, door
        )

    def approve(self, ticket: Ticket, person: str, reason: str = "", arguments: Any = None) -> None:
        self.clock.skip(self.chance.randint(20, 150))
        call = self.hub.approvals.approve(
            self.caller(person), ticket.call.id, reason=reason, arguments=arguments
        )
        if call.status == Status.APPROVED and not call.app:
            self.wait_for(self.hub.calls.wait(ticket, _LONGEST_CALL_SECONDS))

    def deny(self, ticket: Ticket, person: str, reason: str) -> None:
        self.clock.skip(self.chance.randint(20, 150))
        self.hub.approvals.deny(self.caller(person), ticket.call.id, reason=reason)

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self.hub.loop).result()


@dataclass
class Run:
    past: Past
    agent: Caller
    id: str
    asked: str
    user: str | None
    door: str

    def call(self, tool: str, **arguments: Any) -> Ticket:
        """It has ended, or it waits for a person."""
        calls, request = self.past.hub.calls, self._request(tool, arguments)

        async def make() -> Ticket:
            ticket = await calls.submit(request)
            await calls.wait(ticket, 0 if ticket.call.status == Status.PENDING else _LONGEST_CALL_SECONDS)
            return ticket

        return self.past.wait_for(make())

    def result(self, tool: str, **arguments: Any) -> Any:
        return self.call(tool, **arguments).result()

    def use(self, tool: str, output: str = "", approver: str = "", **arguments: Any) -> None:
        """A coding agent's own tool, as its hook asks about it and reports on it."""
        past, apps, request = self.past, self.past.hub.apps, self._request(tool, arguments)
        request.idempotency_key = f"use-{past.chance.getrandbits(64)}"
        ticket = past.wait_for(apps.ask(request, 0))
        if approver:
            past.approve(ticket, approver)
            ticket = past.wait_for(apps.ask(request, 0))
        if ticket.go is not None:
            past.clock.skip(past.chance.uniform(0.02, 0.3))
            past.wait_for(apps.report(self.agent, ticket.call.id, result=output))

    def _request(self, tool: str, arguments: dict[str, Any]) -> CallRequest:
        self.past.clock.skip(self.past.chance.uniform(1, 5))  # the model thinks
        context = SelectionContext(input=self.asked) if self.asked else None
        return CallRequest(tool, arguments, self.agent, self.door, context, run_id=self.id, user=self.user)
