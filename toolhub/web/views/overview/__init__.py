"""The first page: what waits for me, what the agents did, what was blocked, and what is broken."""

from django.urls import path

from toolhub.web.views.overview import agents, blocked, broken, pages, waiting

__all__ = ["agents", "blocked", "broken", "urlpatterns", "waiting"]

urlpatterns = [
    path("", pages.overview, name="overview"),
    path("overview/suggestions/", pages.top_suggestions, name="overview-suggestions"),
]
