"""Connecting an MCP client with no key: the client's endpoints, the person's consent, the admin's page."""

from toolhub.web.views.oauth import consent, endpoints, settings

urlpatterns = [*endpoints.urlpatterns, *consent.urlpatterns, *settings.urlpatterns]
