"""Calls to the tools that the hub runs."""

from collections.abc import Mapping
from typing import Any

from toolhub_client.api import Json, Request, send
from toolhub_client.connection import Connection
from toolhub_client.errors import ToolhubError
from toolhub_client.runs import current_run
from toolhub_client.steps import Steps
from toolhub_client.values import to_json
from toolhub_client.waiting import POLL_SECONDS, WAITING, call_and_wait, error_of, has_result, new_key

_IN_DOUBT = "If the call reached it, the tool may still run."


def call_hub_tool(
    hub: Connection, tool: str, arguments: Mapping[str, Any] | None, idempotency_key: str | None
) -> Steps[Any]:
    key = new_key() if idempotency_key is None else idempotency_key
    if not (key and key.isascii() and key.isprintable() and key == key.strip()):
        raise ToolhubError(
            "An idempotency key must be printable ASCII, with no space at either end.", "invalid_input"
        )

    def until_ended(call: Json) -> Steps[Json]:
        # Not the same POST again, which after a failure would be a new call.
        follow = Request("GET", f"/calls/{call['id']}", consequence=_IN_DOUBT)
        while call["status"] in (*WAITING, "running"):
            call = yield from send(hub, follow, wait=POLL_SECONDS)
        return call

    shown = {} if arguments is None else to_json(arguments)
    body = {"tool": tool, "arguments": shown, **current_run.get().fields}
    call = yield from call_and_wait(hub, Request("POST", "/calls", body, key, _IN_DOUBT), until_ended)
    if not has_result(call):
        raise error_of(call)
    return call["result"]
