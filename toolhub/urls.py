"""The dashboard's addresses. The API and MCP are routed ahead of these, in `toolhub.asgi`."""

from django.urls import include, path

from toolhub.web.admin import site

urlpatterns = [path("admin/", site.urls), path("", include("toolhub.web.urls"))]

handler404 = "toolhub.web.failures.not_found"
handler500 = "toolhub.web.failures.crashed"
