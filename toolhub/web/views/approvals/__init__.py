"""The approval inbox."""

from django.urls import path

from toolhub.web.views.approvals import decisions, inbox, selection

urlpatterns = [
    path("approvals/", inbox.approvals, name="approvals"),
    path("approvals/approve/", selection.approve_selected, name="approve-selected"),
    path("approvals/deny/", selection.deny_selected, name="deny-selected"),
    path("approvals/deny-all/", selection.deny_all, name="deny-all"),
    path("approvals/<call_id>/approve/", decisions.approve, name="approve"),
    path("approvals/<call_id>/deny/", decisions.deny, name="deny"),
    path("approvals/<call_id>/allow/", decisions.allow, name="allow"),
    path("approvals/<call_id>/reveal/", decisions.reveal, name="reveal"),
    path("approvals/<call_id>/edit/", decisions.editor, name="approval-editor"),
    path("approvals/<call_id>/approve-edited/", decisions.approve_edited, name="approve-edited"),
    path("approvals/<call_id>/missed/", decisions.missed, name="approval-missed"),
]
