"""What a person sees when a request fails: a sentence for the page's script to show, or a page of its own."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from toolhub.core.errors import ForbiddenError, NotFoundError, ToolhubError

_STATUSES = {
    "forbidden": 403,
    "not_found": 404,
    "unknown_tool": 404,
    "already_decided": 409,
    "in_use": 409,
    "too_large": 413,
    "unavailable": 503,
}


def from_script(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def failure(request: HttpRequest, error: ToolhubError) -> HttpResponse:
    return _answer(request, error.message, _STATUSES.get(error.code, 400))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return failure(request, NotFoundError("There is no page at this address."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return failure(request, ForbiddenError(f"This page is out of date: reload it and try again. ({reason})"))


def crashed(request: HttpRequest) -> HttpResponse:
    return _answer(request, "Toolhub met an error. The server's log has the cause.", 500)


def _answer(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if from_script(request):
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    context = {"heading": HTTPStatus(status).phrase.capitalize(), "message": message}
    # The navigation reads the database, which may be what failed.
    if status < 500 and getattr(request, "user", None) and request.user.is_authenticated:
        return render(request, "shell/failure.html", context, status=status)
    return render(None, "login/notice.html", context, status=status)
