"""What the recorded calls speak for."""

from django.urls import path

from toolhub.web.views.suggestions import pages

urlpatterns = [
    path("suggestions/", pages.suggestions, name="suggestions"),
    path("suggestions/what-if/", pages.what_if, name="suggestions-what-if"),
    path("suggestions/apply/", pages.apply, name="suggestions-apply"),
    path("suggestions/undo/", pages.undo, name="suggestions-undo"),
    path("suggestions/dismiss/", pages.dismiss, name="suggestions-dismiss"),
    path("suggestions/restore/", pages.restore, name="suggestions-restore"),
]
