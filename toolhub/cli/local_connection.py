"""The hub whose data is here. Its REST routes run in this process, with the machine's user as an admin."""

import asyncio
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse

from toolhub.api import shapes
from toolhub.api.dispatch import dispatch
from toolhub.api.doors import Request
from toolhub.api.routes import PREFIX
from toolhub.cli.common import WithTools, load_tools, session
from toolhub.cli.connection import Connection, Json
from toolhub.core.history.status import Status
from toolhub.core.policy.catalog import Catalog
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.store.queries.calls import readable_call
from toolhub.store.queries.processes import a_server_runs


class LocalConnection(Connection):
    program = "toolhub"

    def __init__(self, with_tools: WithTools) -> None:
        self._hub, self._actor = session(with_tools=with_tools)

    def _exchange(self, method: str, path: str, query: Json, content: bytes) -> tuple[int, bytes]:
        scope = {"method": method, "path": PREFIX + path, "query_string": urlencode(query, doseq=True)}
        response = asyncio.run(dispatch(Request(scope, content, self._hub, self._actor), checks_query=False))
        assert isinstance(response, HttpResponse)
        return response.status_code, response.content

    def call(self, request: Mapping[str, Any], key: str | None, on_pending: Callable[[Json], None]) -> Json:
        # Not by its route, whose waits last only as long as the caller's key does.
        async def carry() -> Ticket:
            made = CallRequest(**request, caller=self._actor, door="cli", idempotency_key=key)
            ticket = await self._hub.calls.submit(made)
            if ticket.call.status == Status.PENDING:
                on_pending(shapes.Call.of(ticket.call).model_dump(mode="json"))
            await self._hub.calls.wait(ticket, None)
            return ticket

        load_tools(self._hub)
        with redirect_stdout(sys.stderr):
            ticket = asyncio.run(carry())
        return shapes.Call.of(ticket.call, ticket.replayed).model_dump(mode="json")

    def load_code(self, is_needed: Callable[[Catalog], object]) -> None:
        if is_needed(self._hub.catalog):
            load_tools(self._hub)

    def awaits_a_server(self, call_id: str) -> bool:
        return not (readable_call(self._actor, call_id).owner or a_server_runs())
