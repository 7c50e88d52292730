"""The pages that need no login: logging in and out, and creating the first admin."""

from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from toolhub.core.errors import InvalidInputError, NotFoundError, ToolhubError
from toolhub.core.policy.callers import Permission
from toolhub.runtime import opening
from toolhub.runtime.controls.people import create_first_admin
from toolhub.store.queries.people import as_caller, has_admin, is_from_provider, names_like
from toolhub.web.failures import failure
from toolhub.web.setup import setup_path


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def setup(request: HttpRequest, token: str) -> HttpResponse:
    expected = setup_path()
    if expected is None or not constant_time_compare(request.path, expected):
        return failure(request, NotFoundError("This set-up link is wrong, or has been used already."))
    if request.method != "POST":
        return render(request, "login/setup.html")
    name, password = request.POST.get("username", ""), request.POST.get("password", "")
    try:
        if password != request.POST.get("again"):
            raise InvalidInputError("The two passwords differ.")
        user = create_first_admin(opening.open().database, name, password)
    except ToolhubError as error:
        return render(request, "login/setup.html", {"error": error.message, "username": name}, status=400)
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("/")


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    context = {"heading": "Too many attempts", "message": "Wait five minutes, then log in again."}
    return render(None, "login/notice.html", context, status=429)


class LoginForm(AuthenticationForm):
    def clean_username(self) -> str:
        """One spelling for every way of typing a name, so that they share one count of failed logins."""
        typed: str = self.cleaned_data["username"]
        names = names_like(typed)
        if len(names) > 1:  # people whose names differ only in case must each type their own
            return typed
        # An unknown name locks as a known one does, or the lock would tell which names exist.
        return names[0] if names else typed.casefold()

    def confirm_login_allowed(self, user: Any) -> None:
        """A password from Django's `changepassword` would outlast a removal at the provider."""
        if is_from_provider(user):
            raise self.get_invalid_login_error()
        super().confirm_login_allowed(user)


def sign_on_address() -> str:
    """Empty when it is off. The provider returns to TOOLHUB_URL, so the login's cookie must be set there."""
    return f"{settings.TOOLHUB_URL}/login/oidc/" if settings.TOOLHUB_OIDC_ISSUER else ""


class Login(LoginView):
    def get_success_url(self) -> str:
        assert isinstance(self.request.user, User)
        return after_login(self.request.user, self.get_redirect_url())


def after_login(user: User, asked: str = "") -> str:
    """Someone who may not read the hub has only their account's page."""
    return "/account/" if asked in ("", "/") and not as_caller(user).may(Permission.READ) else asked or "/"


_login = Login.as_view(
    template_name="login/login.html",
    authentication_form=LoginForm,
    extra_context={"has_admin": has_admin, "sign_on_address": sign_on_address},
)

urlpatterns = [
    path("login/", _login, name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("setup/<str:token>/", setup, name="setup"),
]
