"""Every page. Each module under `views` brings its own full paths."""

from django.urls import include, path

_PAGES = (
    "login",
    "sign_on",
    "shell",
    "account",
    "overview",
    "approvals",
    "runs",
    "calls",
    "breakers",
    "tools",
    "rules",
    "suggestions",
    "limits",
    "why",
    "states",
    "plugins",
    "upstreams",
    "keys",
    "oauth",
    "people",
    "notifications",
    "audit",
)

urlpatterns = [path("", include(f"toolhub.web.views.{page}")) for page in _PAGES]
