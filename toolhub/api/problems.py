"""Every error as an RFC 9457 problem with a `code`."""

import logging
import math
from http import HTTPStatus
from traceback import clear_frames

from django.http import Http404, HttpResponse
from ninja.errors import HttpError, ValidationError
from pydantic import BaseModel

from toolhub.core.errors import InvalidInputError, NotFoundError, ToolhubError
from toolhub.core.http_statuses import http_status
from toolhub.core.values.faults import wording
from toolhub.core.values.jsonvalues import compact, place
from toolhub.store.database import OUTAGES, unavailable

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str
    call_id: str | None = None


def problem(status: int, code: str, detail: str, **more: str) -> HttpResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return HttpResponse(compact(body | {"detail": detail, "code": code} | more), MEDIA_TYPE, status)


def problem_for(error: Exception) -> HttpResponse:
    known = _known(error)
    if known is None:
        logger.error("A request failed.", exc_info=error)
        return problem(500, "error", "Something broke in Toolhub. The server's log has the cause.")
    more = {"call_id": known.call_id} if known.call_id else {}
    response = problem(http_status(known), known.code, known.message, **more)
    if known.retry_after is not None:
        response["Retry-After"] = str(max(math.ceil(known.retry_after), 1))
    if response.status_code == 401:
        response["WWW-Authenticate"] = 'Bearer realm="toolhub"'
    return response


def _known(error: BaseException) -> ToolhubError | None:
    if isinstance(error, ToolhubError):
        return error
    if isinstance(error, OUTAGES):
        return unavailable(error)
    if isinstance(error, ValidationError):
        clear_frames(error.__traceback__)  # in a cycle, they would keep a large body from being freed
        return InvalidInputError("; ".join(map(_fault, error.errors[:5])) + ".")
    if isinstance(error, HttpError):
        # Ninja wraps what the body's parser raised.
        cause = error.__cause__
        return cause if isinstance(cause, ToolhubError) else InvalidInputError(error.message)
    if isinstance(error, Http404):
        return NotFoundError("There is no such thing here.")
    return None


def _fault(fault: dict[str, object]) -> str:
    location = fault["loc"]
    assert isinstance(location, tuple)
    # A body's path starts with the name of the view's own parameter, which means nothing to a client.
    path = location[2:] if location[0] == "body" else location[1:]
    if not path and fault["type"] in ("model_type", "model_attributes_type"):
        return "The body must be a JSON object"
    subject = repr(place(path)) if path else "The body"
    return f"{subject} {wording(fault, with_value=False)}"
