"""The history of calls."""

from django.urls import path

from toolhub.web.views.calls import detail, tail

urlpatterns = [
    path("calls/", tail.calls, name="calls"),
    path("calls/export.<format>", tail.export, name="calls-export"),
    path("calls/<call_id>/", detail.call, name="call"),
    path("calls/<call_id>/result/", detail.result, name="call-result"),
]
