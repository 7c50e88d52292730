"""Making a call and waiting for it. A wait that is interrupted takes its card out of the inbox."""

import os
from collections.abc import Callable
from contextlib import suppress

from toolhub_client.api import Json, Request, send
from toolhub_client.connection import Connection
from toolhub_client.errors import ToolhubError
from toolhub_client.steps import CleanUp, Steps

WAITING = ("pending", "approved")
# Well within the minute after which most proxies give up on a request.
POLL_SECONDS = 20


def new_key() -> str:
    return os.urandom(16).hex()


def call_and_wait(
    hub: Connection,
    request: Request,
    wait_for: Callable[[Json], Steps[Json]],
    if_started: Callable[[str], Steps[object]] | None = None,
) -> Steps[Json]:
    """`if_started` gets the id of an interrupted call that it was too late to withdraw."""
    call = None
    try:
        # The first answer comes at once, so that there is an id to withdraw.
        call = yield from send(hub, request, wait=0)
        return (yield from wait_for(call))
    except (ToolhubError, GeneratorExit):
        raise
    except BaseException:
        yield CleanUp(_withdraw(hub, request, call, if_started))
        raise


def _withdraw(
    hub: Connection, request: Request, call: Json | None, if_started: Callable[[str], Steps[object]] | None
) -> Steps[None]:
    with suppress(ToolhubError):
        call = call or (yield from send(hub, request, wait=0, retry=False))
        cancel = Request("POST", f"/calls/{call['id']}/cancel", {"reason": "Its caller stopped waiting."})
        try:
            yield from send(hub, cancel, retry=False)
        except ToolhubError as error:
            if if_started and error.code == "already_decided":
                yield from if_started(call["id"])


def has_result(call: Json) -> bool:
    """A tool's own error answer is a result too, though its call has failed."""
    return call["status"] == "succeeded" or (call["status"] == "failed" and call["result"] is not None)


def error_of(call: Json) -> ToolhubError:
    return ToolhubError(call["error"]["message"], call["error"]["code"], call_id=call["id"])
