"""The admin site. It has the dashboard's login and roles, in place of Django's staff and permissions."""

from typing import Any

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from toolhub.core.errors import ForbiddenError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime import opening
from toolhub.runtime.controls.accounts import change_own_password
from toolhub.web.doors import actor_of
from toolhub.web.failures import failure
from toolhub.web.scopes import not_the_whole_hub


def may(request: HttpRequest, permission: Permission) -> bool:
    """The tables hold the rows of every namespace."""
    actor = actor_of(request)
    return bool(actor and actor.may(permission) and actor.reaches(None))


def signed_in_actor(request: HttpRequest) -> Caller:
    actor = actor_of(request)
    assert actor, "The site admits only people who have a role."
    return actor


def stay_logged_in(request: HttpRequest) -> None:
    """A new password ends a person's other logins, and would end this one."""
    assert isinstance(request.user, User)
    request.user.refresh_from_db()
    update_session_auth_hash(request, request.user)


class HubSite(AdminSite):
    site_header = site_title = "Toolhub"
    index_title = "People and data"

    def has_permission(self, request: HttpRequest) -> bool:
        match, actor = request.resolver_match, actor_of(request)
        if match and match.url_name == "password_change":  # which is about no namespace
            return bool(actor and actor.may(Permission.READ))
        return may(request, Permission.READ)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        pause = opening.open().refresh().pause if self.has_permission(request) else None
        return super().each_context(request) | {"pause": pause}

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.user.is_authenticated and not self.has_permission(request):
            if (actor := actor_of(request)) and actor.may(Permission.READ):
                return failure(request, not_the_whole_hub(actor))
            return failure(request, ForbiddenError("Your role may not read the hub."))
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        for app in apps:
            app["name"] = "People" if app["app_label"] == "auth" else "Data"
        return apps

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        assert isinstance(request.user, User)
        form = PasswordChangeForm(request.user, request.POST or None)
        if not form.is_valid():
            context = {"title": "Change your password", "form": form}
            return render(request, "admin/toolhub_form.html", self.each_context(request) | context)
        change_own_password(
            opening.open().database, signed_in_actor(request), form.cleaned_data["new_password1"]
        )
        stay_logged_in(request)
        messages.success(request, "Your password has been changed.")
        return redirect("admin:index" if may(request, Permission.READ) else "overview")
