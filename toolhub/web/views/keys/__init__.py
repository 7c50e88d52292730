"""The Keys pages."""

from toolhub.web.views.keys.pages import urlpatterns

__all__ = ["urlpatterns"]
