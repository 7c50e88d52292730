"""Sending a browser to the identity provider, and logging in whoever comes back."""

import logging
from collections.abc import Mapping
from datetime import timedelta

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from toolhub.core import limits
from toolhub.core.errors import ForbiddenError, InvalidInputError, NotFoundError, ToolhubError
from toolhub.core.http_statuses import http_status
from toolhub.runtime import opening
from toolhub.runtime.controls.sign_on import admit
from toolhub.store.database import OUTAGES, unavailable
from toolhub.store.queries.sign_on import callback_address
from toolhub.web.doors import hub_address
from toolhub.web.failures import failure
from toolhub.web.views.login import LoginForm, after_login, sign_on_address
from toolhub.web.views.sign_on import attempts

logger = logging.getLogger(__name__)
_OFF = "Single sign-on is not turned on."
_STALE = "This login was used already, took too long, or began in another browser. Start again."
_NEXT_LENGTH = 2000  # it must fit a cookie


@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    if not settings.TOOLHUB_OIDC_ISSUER:
        return failure(request, NotFoundError(_OFF))
    from toolhub.web import oidc

    onward, address = _safe_next(request), callback_address(hub_address(request))
    try:
        attempt = oidc.begin(address)
    except ToolhubError as error:
        return _refused(request, error, onward)
    response, state = HttpResponseRedirect(attempt.pop("url")), attempt.pop("state")
    attempts.keep(request, response, state, attempt | {"next": onward, "callback": address})
    return response


@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    if not settings.TOOLHUB_OIDC_ISSUER:
        return failure(request, NotFoundError(_OFF))
    state = request.GET.get("state", "")
    # First, so that a stranger's link can neither log someone in nor put its words on the page.
    attempt = attempts.find(request, state)
    if attempt is None:
        return _refused(request, InvalidInputError(_STALE), "")
    try:
        _log_in(request, user := _person(request, attempt))
        response: HttpResponse = HttpResponseRedirect(after_login(user, attempt["next"]))
    except ToolhubError as error:
        response = _refused(request, error, attempt["next"])
    except OUTAGES as error:
        response = failure(request, unavailable(error))
    attempts.forget(response, state)
    return response


def _person(request: HttpRequest, attempt: Mapping[str, str]) -> User:
    from toolhub.web import oidc

    if error := request.GET.get("error"):
        reason = ": ".join(filter(None, [error[:60], request.GET.get("error_description", "")[:300]]))
        raise ForbiddenError(f"The identity provider refused the login ({reason}).")
    if not (code := request.GET.get("code")):
        raise InvalidInputError("The identity provider sent you back without a code. Start again.")
    identity = oidc.finish(attempt["callback"], code, attempt)
    return admit(opening.open().database, identity)


def _log_in(request: HttpRequest, user: User) -> None:
    request.session.flush()  # or a new login would also renew a copy of the old cookie
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    # A moment, and not a duration, which each later save of the session would count again.
    request.session.set_expiry(timezone.now() + timedelta(seconds=limits.SIGN_ON_SECONDS))


def _safe_next(request: HttpRequest) -> str:
    onward = request.GET.get("next", "")
    is_safe = url_has_allowed_host_and_scheme(onward, request.get_host(), require_https=request.is_secure())
    return onward if is_safe and onward.isprintable() and len(onward.encode()) <= _NEXT_LENGTH else ""


def _refused(request: HttpRequest, error: ToolhubError, onward: str) -> HttpResponse:
    logger.warning("A single sign-on failed: %r", error.message)
    context = {
        "refusal": error.message,
        "form": LoginForm(),
        "next": onward,
        "sign_on_address": sign_on_address,
    }
    status = 400 if isinstance(error, InvalidInputError) else http_status(error)
    return render(request, "login/login.html", context, status=status)
