"""The dashboard's addresses. The API and MCP are routed ahead of these, in `toolhub.asgi`."""

from django.urls import include, path, re_path
from django.views.generic import RedirectView

from toolhub.web.admin import site

# People were once managed in /admin/.
_MOVED = {
    r"^admin/auth/$": "people",
    r"^admin/auth/user/add/$": "person-new",
    r"^admin/auth/user/(?P<user_id>[0-9]+)/(?:\w+/)?$": "person",
    r"^admin/password_change/(?:done/)?$": "password",
}

urlpatterns = [
    path("admin/auth/user/", RedirectView.as_view(pattern_name="people"), name="auth_user_changelist"),
    *(re_path(old, RedirectView.as_view(pattern_name=name)) for old, name in _MOVED.items()),
    path("admin/", site.urls),
    path("", include("toolhub.web.urls")),
]

handler404 = "toolhub.web.failures.not_found"
handler500 = "toolhub.web.failures.crashed"
