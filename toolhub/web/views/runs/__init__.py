"""Conversations: the list of them, and each one's story."""

from django.urls import path

from toolhub.web.views.runs import detail, listing

urlpatterns = [
    path("runs/", listing.runs, name="runs"),
    path("runs/<pk>/", detail.run, name="run"),
    path("runs/<pk>/export.<format>", detail.export, name="run-export"),
    path("runs/<pk>/stop/", detail.stop, name="run-stop"),
    path("runs/<pk>/resume/", detail.resume, name="run-resume"),
    path("calls/<call_id>/run/", detail.of_call, name="run-of-call"),
]
