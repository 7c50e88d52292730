"""`hub.apps`: tools that run in another program. It asks, is told "go" once, and reports the outcome."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from django.utils import timezone

from toolhub.core import limits
from toolhub.core.errors import (
    AlreadyDecidedError,
    ForbiddenError,
    InvalidInputError,
    TooLargeError,
    UnknownToolError,
)
from toolhub.core.history.status import Status
from toolhub.core.hooks.agents import AGENTS
from toolhub.core.policy.apps import AppTool, CodingAgentTool, app_tool_name
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.policy.governed import govern
from toolhub.core.policy.selection import consider
from toolhub.core.secrets.scrubbing import NO_SECRETS, Secrets
from toolhub.core.values.fields import checking
from toolhub.core.values.jsonvalues import is_large
from toolhub.runtime.authentication import Authenticator
from toolhub.runtime.calls.endings import Endings, redacted_again
from toolhub.runtime.calls.redaction import Redaction
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.runtime.calls.service import Calls
from toolhub.runtime.database import Database
from toolhub.runtime.turns import Turns
from toolhub.store.models import Call
from toolhub.store.queries.calls import readable_call
from toolhub.store.writes import declarations
from toolhub.store.writes.outcomes import Outcome


class Apps:
    def __init__(self, database: Database, calls: Calls, authenticator: Authenticator, turns: Turns) -> None:
        self._database = database
        self._calls = calls
        self._authenticator = authenticator
        self._turns = turns

    async def app_of(self, caller: Caller) -> str:
        """The app that this key is for. Any other caller is refused."""
        if not caller.app:  # another process may have given it one a moment ago
            caller = (await self._database.fresh()).current(caller)
        caller.require(Permission.CALL)
        if not caller.app:
            raise ForbiddenError(
                f"The key {caller.name!r} is for no app. An admin can name one on the key's page, "
                "or with `toolhub key create NAME --role agent --app APP`."
            )
        return caller.app

    async def declare(self, caller: Caller, tools: Sequence[AppTool]) -> dict[str, str | None]:
        """Store all of the descriptions, or none. Gives why each tool is not offered, by the hub's name."""
        app = await self.app_of(caller)
        if len(tools) > limits.APP_TOOLS:
            raise TooLargeError(f"That is more than the limit of {limits.APP_TOOLS:,} tools for an app.")
        named: dict[str, AppTool] = {}
        for tool in tools:
            if named.setdefault(app_tool_name(app, tool.name), tool) is not tool:
                raise InvalidInputError(f"The tool {tool.name!r} is listed twice.")
        if news := await asyncio.to_thread(_news, self._database.catalog, app, named):
            await self._store(caller, app, news)
        return await asyncio.to_thread(_objections, self._database.catalog, caller, list(named))

    async def ask(self, request: CallRequest, seconds: float) -> Ticket:
        """Put a call through the gates, and wait for a decision. Cancel this when the app leaves."""
        ticket = await self._ask(request, seconds)
        if ticket.call.error_code == UnknownToolError.code and not ticket.call.held_by:
            # This process had yet to hear that the key is for another app, or that the tool was forgotten.
            caller = self._database.catalog.current(request.caller)
            return await self._ask(replace(request, caller=caller), seconds)
        return ticket

    async def _ask(self, request: CallRequest, seconds: float) -> Ticket:
        app = await self.app_of(request.caller)
        with checking("The tool"):
            tool = (CodingAgentTool if request.door in AGENTS else AppTool)(name=request.tool)
        request = replace(request, tool=app_tool_name(app, tool.name), app=app)
        entry = self._database.catalog.tools.get(request.tool)
        if not (entry and entry.app == app) or entry.declared.access == "unknown" != tool.usual_access:
            self._turns.note_costly(request.caller.id, 1)  # each new name has every process read its tools
            await self._store(request.caller, app, {request.tool: tool})
        try:
            ticket = await self._calls.submit(request)
            await self._await_go(request, ticket, seconds)
        except asyncio.CancelledError:
            request.has_left = True
            raise
        return ticket

    async def _await_go(self, request: CallRequest, ticket: Ticket, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            if ticket.call.status == Status.PENDING or ticket.call.has_ended:
                async with self._authenticator.while_valid(request.caller, ticket.call.id):
                    await self._calls.wait(ticket, max(deadline - time.monotonic(), 0))
            if ticket.call.status != Status.APPROVED:
                return
            await self._calls.claim_for_app(request, ticket)
            if ticket.call.status != Status.PENDING:  # pending again if its sign-off has fallen short
                return

    async def report(
        self, caller: Caller, call_id: str, *, result: Any = None, error: str | None = None
    ) -> Call:
        """End a call that this caller was told to run. Its result is then the one for the model."""
        await self.app_of(caller)
        call = await self._database.aread(lambda: readable_call(caller, call_id))
        if call.caller_id != caller.id:
            raise ForbiddenError("Only the key that made a call can report its outcome.")
        if not call.app:
            raise InvalidInputError("This call is of a tool that the hub runs, so it takes no outcome.")
        if not call.started_at:
            raise AlreadyDecidedError(
                f"This call was never told to go, so it takes no outcome: its status is {call.status}.",
                call_id=call.id,
            )
        return await self._calls.finish_for_app(partial(self._outcome, call, result, error))

    def redacts(self, call: Call) -> bool:
        return bool(Redaction(self._database.catalog, call))

    def trace_context(self, call: Call) -> dict[str, str] | None:
        """The call's span, under which the app may put its own."""
        if not call.trace:
            return None
        from toolhub.runtime.tracing.contexts import sampled_entries

        return sampled_entries(call.trace) or None

    async def unrecorded(self, caller: Caller, tool: str, run_id: str, result: Any) -> Any:
        """What the model may see of a result that no running call awaits, or None if that is all of it."""
        app = await self.app_of(caller)
        names = {"caller_id": caller.id, "caller": caller.name, "run_id": run_id}
        call = Call.new(tool=app_tool_name(app, tool), namespace=app, **names)
        call.result = result
        redacted = await asyncio.to_thread(redacted_again, self._database.catalog, call)
        return None if redacted.result == result else redacted.result

    async def _outcome(self, call: Call, result: Any, error: str | None, catalog: Catalog) -> Outcome:
        settings = (catalog.tools.get(call.tool) or ToolEntry(call.tool)).settings
        endings = Endings(call, settings, self._secrets_of(call), Redaction(catalog, call))
        end = partial(endings.returned, result) if error is None else partial(endings.failed, error)
        outcome = await asyncio.to_thread(end) if is_large([result, error]) else end()
        outcome.is_probe = call.tool in catalog.tripped
        return outcome

    async def _store(self, caller: Caller, app: str, tools: dict[str, AppTool]) -> None:
        current = (await self._database.fresh()).current(caller)
        current.require_on()
        current.require_over(Permission.CALL, app)
        await self._database.acommit(caller, lambda tx: declarations.declare_for_app(tx, app, tools))
        await self._database.fresh()  # a peer may have been first, so that this commit changed nothing

    def _secrets_of(self, call: Call) -> Secrets:
        sealed = call.sealed_secrets and self._database.vault.unseal_or_empty(call.sealed_secrets)
        return Secrets.unsealed(sealed) if sealed else NO_SECRETS


def _news(catalog: Catalog, app: str, tools: dict[str, AppTool]) -> dict[str, AppTool]:
    """Adapters declare before each turn of a model, which must not cost a write."""

    def is_stored(name: str) -> bool:
        entry = catalog.tools.get(name) or ToolEntry(name)
        stored = entry.declaration if entry.app == app else None
        return tools[name].declaration(app, stored) == stored

    return {name: tool for name, tool in tools.items() if not is_stored(name)}


def _objections(catalog: Catalog, caller: Caller, names: list[str]) -> dict[str, str | None]:
    tools = [govern(catalog, name) for name in names]
    found = {tool.name: objection for tool, objection in consider(tools, caller, None, timezone.now())}
    return {name: found[name] for name in names}
