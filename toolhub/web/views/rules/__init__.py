"""The Rules pages."""

from django.urls import path

from toolhub.web.views.rules import editor, listing, ready_made, sentence

urlpatterns = [
    path("rules/", listing.list_rules, name="rules"),
    path("rules/sentence/", sentence.translate, name="sentence"),
    path("rules/ready-made/", ready_made.choose, name="rule-ready-made"),
    path("rules/ready-made/add/", ready_made.add, name="rule-ready-made-add"),
    path("rules/ready-made/undo/", ready_made.undo, name="rule-ready-made-undo"),
    path("rules/new/", editor.editor, name="rule-new"),
    path("rules/new/what-if/", editor.what_if, name="rule-try"),
    path("rules/new/save/", editor.save, name="rule-add"),
    path("rules/<int:rule_id>/", editor.editor, name="rule"),
    path("rules/<int:rule_id>/what-if/", editor.what_if, name="rule-try"),
    path("rules/<int:rule_id>/save/", editor.save, name="rule-change"),
    path("rules/<int:rule_id>/remove/", editor.remove, name="rule-remove"),
]
