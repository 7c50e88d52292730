"""The list of tools, each tool's page, and namespaces."""

from django.urls import path

from toolhub.web.views.tools import (
    bulk,
    conditions,
    detail,
    listing,
    namespaces,
    presets,
    review,
    settings,
    switches,
    trying,
)

# No tool's name starts with a hyphen.
urlpatterns = [
    path("tools/", listing.tools, name="tools"),
    path("tools/-switch/", bulk.switch, name="tools-switch"),
    path("tools/-preset/", presets.selection_preset, name="tools-preset"),
    path("tools/-access/", presets.selection_access, name="tools-access"),
    path("tools/-review/", review.review, name="tools-review"),
    path("tools/-confirm/", review.confirm, name="tools-confirm"),
    path("tools/-move/", bulk.move, name="tools-move"),
    path("tools/-tag/", bulk.tag, name="tools-tag"),
    path("tools/-forget/", bulk.forget, name="tools-forget"),
    path("tools/-undo/", bulk.undo, name="tools-undo"),
    path("tools/-check-condition/", conditions.check, name="condition-check"),
    path("tools/<str:name>/", detail.tool, name="tool"),
    path("tools/<str:name>/switch/", switches.switch_tool, name="tool-switch"),
    path("tools/<str:name>/preset/", presets.tool_preset, name="tool-preset"),
    path("tools/<str:name>/access/", presets.tool_access, name="tool-access"),
    path("tools/<str:name>/settings/", settings.change_setting, name="tool-setting"),
    path("tools/<str:name>/settings/<str:setting>/", settings.change_setting, name="tool-setting"),
    path("tools/<str:name>/reset/", settings.reset_setting, name="tool-reset"),
    path("tools/<str:name>/conditions/", conditions.save, name="condition-save"),
    path("tools/<str:name>/conditions/remove/", conditions.remove, name="condition-remove"),
    path("tools/<str:name>/forget/", detail.forget, name="tool-forget"),
    path("tools/<str:name>/try/", trying.try_tool, name="tool-try"),
    path("namespaces/create/", namespaces.create, name="namespace-create"),
    path("namespaces/describe/", namespaces.describe, name="namespace-describe"),
    path("namespaces/remove/", namespaces.remove, name="namespace-remove"),
    path("namespaces/undo/", namespaces.undo_ask, name="namespace-undo"),
    path("namespaces/<str:name>/ask/", namespaces.ask, name="namespace-ask"),
    path("namespaces/switch/", switches.switch_namespace, name="namespace-switch"),
    path("namespaces/<str:name>/switch/", switches.switch_namespace, name="namespace-switch"),
]
