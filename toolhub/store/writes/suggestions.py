"""Applying, undoing and dismissing suggestions. The caller has checked them under this same lock."""

from collections.abc import Sequence
from typing import Any

from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.presets import Preset
from toolhub.core.suggestions.suggestion import Kind, Suggestion
from toolhub.store.models import ApiKey, AppliedSuggestion, DismissedSuggestion
from toolhub.store.transaction import Transaction
from toolhub.store.writes import access, bulk, rules
from toolhub.store.writes.tools import tool_rows


def apply(tx: Transaction, suggestions: Sequence[Suggestion]) -> list[AppliedSuggestion]:
    undos = {each.subject: _change(tx, each) for each in suggestions if each.rule or each.key}
    for kind, preset in ((Kind.UNUSED, Preset.NEVER), (Kind.UNASKED, Preset.ASK)):
        subjects = _tools(suggestions, kind)
        undos |= {subjects[tool]: step for tool, step in bulk.set_preset(tx, subjects, preset).items()}
    rows = [
        AppliedSuggestion(
            each.subject, each.model_dump(mode="json"), undos[each.subject], tx.actor.name, tx.now
        )
        for each in suggestions
    ]
    for model in (AppliedSuggestion, DismissedSuggestion):
        model.objects.filter(subject__in=undos).delete()
    _record(tx, EventKind.SUGGESTION_APPLIED, suggestions)
    return AppliedSuggestion.objects.bulk_create(rows)


def _change(tx: Transaction, suggestion: Suggestion) -> Any:
    if suggestion.rule:
        return rules.add(tx, suggestion.rule).pk
    before = ApiKey.objects.get(name=suggestion.key, revoked_at=None).namespaces
    access.change_key(tx, str(suggestion.key), {"namespaces": suggestion.namespaces})
    return before


def undo(tx: Transaction, suggestions: Sequence[Suggestion]) -> None:
    rows = AppliedSuggestion.objects.filter(subject__in=[each.subject for each in suggestions])
    undos = dict(rows.values_list("subject", "undo"))
    for each in suggestions:
        if each.rule:
            rules.remove(tx, undos[each.subject])
        elif each.key:
            access.change_key(tx, each.key, {"namespaces": undos[each.subject]})
    # Only the half of its preset that was set, since the other half may have been changed since.
    for kind, setting in ((Kind.UNUSED, "enabled"), (Kind.UNASKED, "requires_approval")):
        subjects = _tools(suggestions, kind)
        for tool, row in tool_rows(subjects).items():
            bulk.put_back(tx, row, setting, undos[subjects[tool]][0][setting])
    rows.delete()
    _record(tx, EventKind.SUGGESTION_UNDONE, suggestions)


def dismiss(tx: Transaction, suggestions: Sequence[Suggestion]) -> None:
    rows = [DismissedSuggestion(each.subject, tx.actor.name, tx.now) for each in suggestions]
    DismissedSuggestion.objects.bulk_create(rows)
    _record(tx, EventKind.SUGGESTION_DISMISSED, suggestions)


def restore(tx: Transaction, suggestions: Sequence[Suggestion]) -> None:
    DismissedSuggestion.objects.filter(subject__in=[each.subject for each in suggestions]).delete()
    _record(tx, EventKind.SUGGESTION_RESTORED, suggestions)


def _tools(suggestions: Sequence[Suggestion], kind: Kind) -> dict[str, str]:
    """Each with its suggestion's subject."""
    return {str(each.tool): each.subject for each in suggestions if each.kind == kind}


def _record(tx: Transaction, kind: EventKind, suggestions: Sequence[Suggestion]) -> None:
    for each in suggestions:
        tx.record(kind, each.tool or str(each.key), suggestion=each.title, evidence=each.evidence["summary"])
