"""The admin site. It has the dashboard's login and roles, in place of Django's staff and permissions."""

from typing import Any

from django.conf import settings
from django.contrib.admin import AdminSite
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from toolhub.core.errors import ForbiddenError
from toolhub.core.policy.callers import Permission
from toolhub.runtime import opening
from toolhub.web.doors import actor_of
from toolhub.web.failures import failure
from toolhub.web.scopes import not_the_whole_hub


def may(request: HttpRequest, permission: Permission) -> bool:
    """The tables hold the rows of every namespace."""
    actor = actor_of(request)
    return bool(actor and actor.may(permission) and actor.reaches(None))


class HubSite(AdminSite):
    site_header = site_title = "Toolhub (demo data)" if settings.IS_DEMO else "Toolhub"
    index_title = "Data"

    def has_permission(self, request: HttpRequest) -> bool:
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
            app["name"] = "Data"
        return apps
