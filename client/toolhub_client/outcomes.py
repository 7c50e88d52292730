"""Telling the hub how a tool of this program ended."""

import logging
from typing import Any

from toolhub_client.api import Json, Request, encode, send
from toolhub_client.connection import Connection
from toolhub_client.errors import ToolhubError
from toolhub_client.steps import Steps
from toolhub_client.values import to_json
from toolhub_client.waiting import has_result

logger = logging.getLogger("toolhub_client")

_LARGEST_BODY = 8 * 1024 * 1024
_LONGEST_ERROR = 10_000

PAUSED: Json = {"result": "The tool paused its agent. When it resumes, that is a new call."}


class Unrecorded(dict[str, Any]):
    """An outcome that only says why it does not hold the result."""


def returned(value: Any) -> Json:
    try:
        return {"result": to_json(value)}
    except Exception as error:  # the work is done, and a strange result must not undo that
        return _unrecorded(type(error).__name__)


def answered_with_error(message: Any) -> Json:
    """The tool is not broken, so its breaker does not count this."""
    return returned({"error": message or "The tool answered with an error."})


def raised(error: BaseException) -> Json:
    if isinstance(error, ToolhubError):
        return answered_with_error(error.message)
    if not isinstance(error, Exception):
        return answered_with_error("The tool was interrupted. It may or may not have taken effect.")
    return {"error": f"{type(error).__name__}: {error}".removesuffix(": ")[:_LONGEST_ERROR]}


def _unrecorded(cause: str) -> Json:
    return Unrecorded(result=f"The tool ran, but its result could not be recorded: {cause}")


def report(hub: Connection, call_id: str, outcome: Json, *, retry: bool = True) -> Steps[Json | None]:
    """Gives the call, if the hub has this outcome. It never raises: the tool's result matters more."""
    request = Request("POST", f"/app/calls/{call_id}/outcome", outcome, consequence="")
    try:
        try:
            if len(encode(outcome)) > _LARGEST_BODY:
                raise ToolhubError("It is larger than the limit of 8 MiB.", "too_large")
            return (yield from send(hub, request, retry=retry))
        except ToolhubError as error:
            if error.code == "already_decided":  # as when the answer to the first attempt was lost
                call = yield from send(hub, Request("GET", f"/calls/{call_id}", consequence=""), retry=retry)
                if has_result(call) or call["status"] == "failed":
                    return call
            elif error.code in ("too_large", "invalid_input", "invalid_arguments"):
                # Or the call would look as if it still ran.
                yield from send(hub, request._replace(body=_unrecorded(error.message)), retry=retry)
            raise
    except ToolhubError as error:
        logger.warning("The outcome of call %s was not recorded. %s", call_id, error)
        return None
