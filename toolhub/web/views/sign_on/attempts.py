"""Logins that are under way at the provider, each in a signed cookie that is named for its `state`.

Not in the session: a stranger must not be able to fill the database, and a provider that hangs must not hold
a connection to it.
"""

from collections.abc import Mapping

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse

_PREFIX = "sign-on-"
_PATH = "/login/oidc/"
_SECONDS = 15 * 60
_MOST = 4  # one for each tab, within what a proxy takes as a header


def keep(request: HttpRequest, response: HttpResponse, state: str, attempt: Mapping[str, str]) -> None:
    # A browser sends its oldest cookies first.
    for name in [name for name in request.COOKIES if name.startswith(_PREFIX)][: 1 - _MOST]:
        response.delete_cookie(name, _PATH)
    response.set_cookie(
        _PREFIX + state,
        signing.dumps(attempt, salt=_PREFIX + state, compress=True),
        max_age=_SECONDS,
        path=_PATH,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def find(request: HttpRequest, state: str) -> dict[str, str] | None:
    """None unless this browser began it, and lately."""
    try:
        signed = request.COOKIES[_PREFIX + state]
        return dict(signing.loads(signed, salt=_PREFIX + state, max_age=_SECONDS))
    except (KeyError, signing.BadSignature):
        return None


def forget(response: HttpResponse, state: str) -> None:
    response.delete_cookie(_PREFIX + state, _PATH)
