"""One request to the hub's REST API: sent again through an outage, and its problems raised."""

import json
import time
from typing import Any, NamedTuple

import httpx2

from toolhub_client.connection import Connection
from toolhub_client.errors import ToolhubError
from toolhub_client.steps import Send, Sleep, Steps
from toolhub_client.tracing import trace_headers

Json = dict[str, Any]

_SHORTEST_TIMEOUT = 10.0
_LONGEST_PAUSE = 1.0


class Request(NamedTuple):
    method: str
    path: str
    body: Json | None = None
    idempotency_key: str | None = None
    # Ends the error's message, if the hub cannot be reached.
    consequence: str = "The tool did not run."


def send(hub: Connection, request: Request, *, wait: float | None = None, retry: bool = True) -> Steps[Json]:
    """`wait` is how long the hub may keep the request while the call has not ended."""
    patience = hub.retry_seconds if retry else 0
    deadline, pause = None, 0.05
    while True:
        answer_due = time.monotonic() + (wait or 0)
        try:
            response = yield _step(hub, request, wait, (wait or 0) + max(patience, _SHORTEST_TIMEOUT))
        except httpx2.RequestError as error:
            cause = str(error) or type(error).__name__
        else:
            answer = _json_object(response)
            if not _is_outage(response, answer):
                return _checked(hub, response, answer)
            cause = answer["detail"] if _is_problem(answer) else f"it answered {response.status_code}"
        now = time.monotonic()
        deadline = deadline or min(now, answer_due) + patience
        if now >= deadline:
            raise ToolhubError(
                f"The hub at {hub.url} stayed unreachable for {patience:g} s: {cause.rstrip('.')}. "
                f"{request.consequence}",
                "unavailable",
            )
        yield Sleep(min(pause, deadline - now))
        pause = min(2 * pause, _LONGEST_PAUSE)
        # A prompt answer ends this outage, so that a later one gets its own time.
        wait = wait and 0


def _step(hub: Connection, request: Request, wait: float | None, timeout: float) -> Send:
    url, body = f"{hub.url}/api/v1{request.path}", request.body
    if wait is not None and body is None:
        url += f"?wait={wait}"
    elif wait is not None and body is not None:
        body = body | {"wait": wait}
    headers = {"Content-Type": "application/json", **trace_headers()}
    if request.idempotency_key:
        headers["Idempotency-Key"] = request.idempotency_key
    return Send(request.method, url, None if body is None else encode(body), headers, timeout)


def encode(body: Json) -> bytes:
    """Half of a surrogate pair, as in a file name that is not UTF-8, goes as '?'."""
    return json.dumps(body, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")


def _json_object(response: httpx2.Response) -> Json:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def _is_problem(answer: Json) -> bool:
    return isinstance(answer.get("code"), str) and isinstance(answer.get("detail"), str)


def _is_outage(response: httpx2.Response, answer: Json) -> bool:
    """An open breaker is a 503 too, but it is the hub's answer."""
    if _is_problem(answer):
        return bool(answer["code"] == "unavailable")
    return response.status_code in (502, 503, 504)


def _checked(hub: Connection, response: httpx2.Response, answer: Json) -> Json:
    if response.is_success and (answer.keys() >= {"id", "status", "error"} or "items" in answer):
        return answer
    if _is_problem(answer):
        advice = " Check TOOLHUB_KEY." if answer["code"] == "unauthorized" else ""
        seconds = response.headers.get("Retry-After", "")
        raise ToolhubError(
            answer["detail"] + advice,
            answer["code"],
            call_id=answer.get("call_id"),
            retry_after=int(seconds) if seconds.isdigit() else None,
        )
    if response.status_code == 413:
        raise ToolhubError(f"The request is too large for the proxy at {hub.url}.", "too_large")
    moved = f", which leads to {response.headers['Location']}" if response.has_redirect_location else ""
    raise ToolhubError(
        f"What answers at {hub.url} is not a Toolhub: it gave status {response.status_code}{moved}. "
        "Check TOOLHUB_URL.",
        "setup_failed",
    )
