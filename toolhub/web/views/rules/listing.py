"""The list of rules."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from toolhub.core.policy.ambiguity import ambiguity
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.policy.idle_rules import why_idle
from toolhub.core.policy.replay import USUAL_CALLS
from toolhub.core.policy.rules import Effect
from toolhub.core.policy.shortfalls import rule_shortfall
from toolhub.core.policy.visible import rule_namespace, sees_tool, visible_tools
from toolhub.core.redaction.kinds import hidden_in_words
from toolhub.core.text.labels import label
from toolhub.runtime.controls import rules
from toolhub.runtime.hub import Hub
from toolhub.store.models import Rule
from toolhub.store.queries.rules import recent_decisions
from toolhub.web.doors import page
from toolhub.web.live.regions import region
from toolhub.web.views.rules.ready_made import any_is_tagged, still_to_add

_MOST_LISTED = 200
TEXTS = ("effect", "tool", "namespace", "caller", "run_id", "test", "reason")
EFFECTS = {effect: label("effect", effect).meaning for effect in Effect}


@region("rules/_table.html", scoped=True)
def table(hub: Hub, viewer: Caller, *, q: str, tool: str, effect: str) -> dict[str, Any]:
    stored = rules.visible_rules(hub.database, viewer)
    catalog, now = hub.catalog, timezone.now()
    sample, decided = recent_decisions(viewer, USUAL_CALLS)
    rows: list[dict[str, Any]] = [
        _shown(row, catalog, viewer, now) | {"decided": decided[row.pk]} for row in stored
    ]
    entry = visible_tools(catalog, viewer).get(tool)
    rows = [
        row
        for row in rows
        if effect in ("", row["effect"])
        and _reaches(row, tool, entry)
        and any(q.casefold() in row[name].casefold() for name in (*TEXTS, "words"))
    ]
    rows.sort(key=lambda row: (row["expired"], list(Effect).index(row["effect"])))
    return {
        "rows": rows[:_MOST_LISTED],
        "unlisted": len(rows[_MOST_LISTED:]),
        "any": bool(stored),
        "sample": sample,
        "ready_made": _ready_made(catalog, viewer, now) if not (q or tool or effect) else "",
    }


def _ready_made(catalog: Catalog, viewer: Caller, now: datetime) -> str:
    """What the ready-made rule still lacks, for someone who can see to it."""
    if not viewer.may(Permission.OPERATE) or not visible_tools(catalog, viewer):
        return ""
    return "rule" if still_to_add(catalog, viewer, now) else "" if any_is_tagged(catalog, viewer) else "tags"


def _shown(row: Rule, catalog: Catalog, viewer: Caller, now: datetime) -> dict[str, Any]:
    named = catalog.keys_by_id.get(row.caller) or catalog.people.get(row.caller)
    rule = row.as_rule()
    expired = rule.has_expired(now)
    return vars(row) | {
        "caller": named.name if named else row.caller,
        "caller_kind": named and named.kind,
        "warning": not expired
        and (ambiguity(rule, catalog) or " ".join(why_idle(rule, catalog, viewer, now))),
        "words": str(rule),
        "hidden": hidden_in_words(rule.hide, rule.fields),
        "sign_off": rule.sign_off,
        "shortfall": not expired and rule_shortfall(catalog, rule),
        "expired": expired,
        "tool_has_a_page": sees_tool(catalog, viewer, row.tool),
        "may_change": may_change(catalog, viewer, row),
    }


def may_change(catalog: Catalog, actor: Caller, row: Rule) -> bool:
    return actor.may(Permission.OPERATE) and actor.reaches(rule_namespace(catalog, row.as_rule()))


def _reaches(row: dict[str, Any], tool: str, entry: ToolEntry | None) -> bool:
    namespace = entry.settings.namespace if entry else ""
    return not tool or (row["tool"] in ("", tool) and row["namespace"] in ("", namespace))


@page(scoped=True)
def list_rules(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    wanted = {name: request.GET.get(name, "").strip() for name in ("q", "tool", "effect")}
    return render(request, "rules/list.html", wanted | {"effects": EFFECTS})
