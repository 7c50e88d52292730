"""The Rules page, and the editor that tries a rule on the recorded calls as it is typed."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone

from toolhub.core.errors import ToolhubError, UnavailableError
from toolhub.core.policy.ambiguity import ambiguity
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Effect
from toolhub.runtime.controls import rules
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.hub import Hub
from toolhub.runtime.whatif.replay import USUAL_CALLS
from toolhub.store.models import Rule
from toolhub.store.queries.rules import recent_decisions, rule_row
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region
from toolhub.web.views.tools.switches import posted_seconds

_MOST_LISTED = 200
_TEXTS = ("effect", "tool", "namespace", "caller", "run_id", "test", "reason")
_EFFECTS = {
    Effect.DENY: "Refuse the call. Beats the other two.",
    Effect.ASK: "Hold it for approval. Beats allow.",
    Effect.ALLOW: "Waive the tool's own need for approval.",
}
_EXAMPLES = {
    "an amount over 100": "has(args.amount) && args.amount > 100",
    "a .env file": 'has(args.path) && args.path.endsWith(".env")',
    "a key's attribute": '!has(custom.team) || custom.team != "finance"',
}


@region("rules/_table.html")
def table(hub: Hub, viewer: Caller, *, q: str, tool: str, effect: str) -> dict[str, Any]:
    stored = rules.visible_rules(hub.database, viewer)
    catalog, now = hub.catalog, timezone.now()
    sample, decided = recent_decisions(USUAL_CALLS)
    rows: list[dict[str, Any]] = [_shown(row, catalog, now) | {"decided": decided[row.pk]} for row in stored]
    rows = [
        row
        for row in rows
        if effect in ("", row["effect"])
        and _reaches(row, tool, catalog)
        and any(q.casefold() in row[name].casefold() for name in _TEXTS)
    ]
    rows.sort(key=lambda row: (row["expired"], list(Effect).index(row["effect"])))
    return {
        "rows": rows[:_MOST_LISTED],
        "unlisted": len(rows[_MOST_LISTED:]),
        "any": bool(stored),
        "sample": sample,
    }


def _shown(row: Rule, catalog: Catalog, now: datetime) -> dict[str, Any]:
    named = catalog.keys_by_id.get(row.caller) or catalog.people.get(row.caller)
    return vars(row) | {
        "caller": named.name if named else row.caller,
        "caller_kind": named and named.kind,
        "ambiguity": ambiguity(row.as_rule(), catalog),
        "expired": row.as_rule().has_expired(now),
        "tool_has_a_page": row.tool in catalog.tools,
    }


def _reaches(row: dict[str, Any], tool: str, catalog: Catalog) -> bool:
    entry = catalog.tools.get(tool)
    namespace = entry.settings.namespace if entry else ""
    return not tool or (row["tool"] in ("", tool) and row["namespace"] in ("", namespace))


@page()
def list_rules(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    wanted = {name: request.GET.get(name, "").strip() for name in ("q", "tool", "effect")}
    return render(request, "rules/list.html", wanted | {"effects": _EFFECTS})


@page()
def editor(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int | None = None) -> HttpResponse:
    catalog = hub.catalog
    blank = Rule(**{name: request.GET.get(name, "") for name in _TEXTS} | {"effect": Effect.ASK})
    context = {
        "rule": blank if rule_id is None else rule_row(rule_id),
        "effects": _EFFECTS,
        "examples": _EXAMPLES,
        "choices": {
            "tool": sorted(catalog.tools),
            "namespace": sorted(known_namespaces(catalog)),
            "caller": sorted(key.name for key in catalog.keys.values()),
        },
    }
    return render(request, "rules/editor.html", context)


def _posted(request: HttpRequest) -> dict[str, Any]:
    texts = {name: request.POST.get(name, "") for name in _TEXTS}
    if request.POST.get("seconds") == "keep":
        return texts
    return texts | {"seconds": posted_seconds(request), "expires_at": request.POST.get("expires_at") or None}


@action(Permission.READ)
def what_if(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int | None = None) -> HttpResponse:
    removing = "remove" in request.POST
    try:
        replay = rules.try_rule(hub.database, actor, None if removing else _posted(request), rule_id)
    except UnavailableError:
        raise
    except ToolhubError as error:  # a half-typed rule is no failure
        return render(request, "rules/_preview.html", {"fault": error.message})
    return render(request, "rules/_preview.html", {"replay": replay, "removing": removing})


@action(Permission.OPERATE)
def save(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int | None = None) -> HttpResponse:
    if rule_id is None:
        row = rules.add_rule(hub.database, actor, _posted(request))
    else:
        row = rules.change_rule(hub.database, actor, rule_id, _posted(request))
    return done(request, f"Rule {row.pk} is saved.", go=f"{reverse('rules')}#rule-{row.pk}")


@action(Permission.OPERATE)
def remove(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int) -> HttpResponse:
    row = rules.remove_rule(hub.database, actor, rule_id)
    values = {name: getattr(row, name) for name in _TEXTS} | {"expires_at": str(row.expires_at or "")}
    undo = None if row.as_rule().has_expired(timezone.now()) else (reverse("rule-add"), values)
    go = reverse("rules") if "leave" in request.POST else ""
    return done(request, f"Rule {rule_id} is removed.", go=go, undo=undo)


urlpatterns = [
    path("rules/", list_rules, name="rules"),
    path("rules/new/", editor, name="rule-new"),
    path("rules/new/what-if/", what_if, name="rule-try"),
    path("rules/new/save/", save, name="rule-add"),
    path("rules/<int:rule_id>/", editor, name="rule"),
    path("rules/<int:rule_id>/what-if/", what_if, name="rule-try"),
    path("rules/<int:rule_id>/save/", save, name="rule-change"),
    path("rules/<int:rule_id>/remove/", remove, name="rule-remove"),
]
