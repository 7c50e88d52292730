"""Setting one's own password: with a one-time link, or with the old one. Neither needs a role."""

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from toolhub.core.errors import InvalidInputError, NotFoundError, ToolhubError
from toolhub.runtime import opening
from toolhub.runtime.controls import accounts
from toolhub.store.queries.people import as_caller, is_from_provider
from toolhub.web.failures import failure
from toolhub.web.views.login import after_login


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST spends the link, since mail scanners open whatever they find."""
    database = opening.open().database
    try:
        context = {"name": accounts.holder_of_link(database, token).name}
        if request.method != "POST":
            return render(request, "people/password.html", context)
        user = accounts.use_link(database, token, _new_password(request))
    except InvalidInputError as error:
        return render(request, "people/password.html", context | {"error": error.message}, status=400)
    except NotFoundError as error:
        notice = {"heading": "This link no longer works", "message": error.message}
        return render(None, "login/notice.html", notice, status=404)
    except ToolhubError as error:
        return failure(request, error)
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    messages.success(request, f"Your password is set. Your username is {user.username}.")
    return redirect(after_login(user))


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def change(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    if is_from_provider(user):
        message = (
            "You log in through single sign-on, so you change your password with your identity provider."
        )
        return render(None, "login/notice.html", {"heading": "You have no password here", "message": message})
    context = {"name": user.username, "has_old": True}
    if request.method != "POST":
        return render(request, "people/password.html", context)
    try:
        if not user.check_password(request.POST.get("old", "")):
            raise InvalidInputError("That is not your current password.")
        accounts.change_own_password(opening.open().database, as_caller(user), _new_password(request))
    except ToolhubError as error:
        return render(request, "people/password.html", context | {"error": error.message}, status=400)
    # A new password ends a person's other logins, and would end this one.
    user.refresh_from_db()
    auth.update_session_auth_hash(request, user)
    messages.success(request, "Your password has been changed.")
    return redirect(after_login(user))


def _new_password(request: HttpRequest) -> str:
    password = request.POST.get("password", "")
    if password != request.POST.get("again"):
        raise InvalidInputError("The two new passwords differ.")
    return password


urlpatterns = [
    path("welcome/<str:token>/", welcome, name="welcome"),
    path("password/", change, name="password"),
]
