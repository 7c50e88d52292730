"""What a person sees when a request fails: a sentence for the page's script to show, or a page of its own."""

import sys
from http import HTTPStatus
from typing import Any, ClassVar

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from toolhub.core.errors import ForbiddenError, NotFoundError, ToolhubError
from toolhub.core.http_statuses import http_status
from toolhub.store.disk import reserve
from toolhub.store.disk.failures import is_out_of_room

# Unlike REST, the dashboard answers 400 for these, and in place of every 422.
_BAD_REQUESTS = {
    "unauthorized",
    "disabled",
    "condition_failed",
    "idempotency_conflict",
    "definition_changed",
    "rate_limited",
    "budget_exhausted",
    "breaker_open",
    "sign_in_required",
}


class ShownError(ToolhubError):
    """A refusal with markup of its own, which lets the person choose how to go on."""

    template: ClassVar[str]

    def __init__(self, message: str, **context: Any) -> None:
        super().__init__(message)
        self.context = context | {"message": message}


def from_script(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def failure(request: HttpRequest, error: ToolhubError) -> HttpResponse:
    if isinstance(error, ShownError):
        if from_script(request):
            return render(None, error.template, error.context, status=409)
        return _answer(request, error.message, 409)
    status = http_status(error)
    if status == 422 or error.code in _BAD_REQUESTS:
        status = 400
    return _answer(request, error.message, status)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return failure(request, NotFoundError("There is no page at this address."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return failure(request, ForbiddenError(f"This page is out of date: reload it and try again. ({reason})"))


def crashed(request: HttpRequest) -> HttpResponse:
    if is_out_of_room(sys.exception()):  # a login, which Django writes by itself
        reserve.make_room()
        return _answer(request, "The database's disk is full, so nothing was saved. Try once more.", 503)
    return _answer(request, "Toolhub met an error. The server's log has the cause.", 500)


def _answer(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if from_script(request):
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    context = {"heading": HTTPStatus(status).phrase.capitalize(), "message": message}
    # The navigation reads the database, which may be what failed.
    if status < 500 and getattr(request, "user", None) and request.user.is_authenticated:
        return render(request, "shell/failure.html", context, status=status)
    return render(None, "login/notice.html", context, status=status)
