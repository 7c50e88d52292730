"""The editor that tries a rule on the recorded calls as it is typed, and saves or removes it."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from toolhub.core.errors import ToolhubError, UnavailableError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.idle_rules import why_idle
from toolhub.core.policy.rules import Effect
from toolhub.runtime.controls import rules
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.hub import Hub
from toolhub.store.models import Rule
from toolhub.store.queries.rules import rule_row
from toolhub.web.doors import action, done, page
from toolhub.web.templatetags.formats import in_utc
from toolhub.web.versions import Shown, unless_changed, version
from toolhub.web.views.rules.listing import EFFECTS, TEXTS
from toolhub.web.views.tools.switches import posted_seconds
from toolhub.web.warnings import warn_first

_EXAMPLES = {
    "an amount over 100": "has(args.amount) && args.amount > 100",
    "a .env file": 'strings(args).exists(s, s.endsWith(".env"))',
    "only git status or diff": 'commands(args.command).all(c, c[0] == "git" && c[1] in ["status", "diff"])',
    "a path outside a folder": 'has(args.path) && !within(args.path, "/srv/shared")',
    "a key's attribute": '!has(custom.team) || custom.team != "finance"',
}
_ON_EVERY_CALL = {
    Effect.DENY: "It refuses every call of every tool, from everyone.",
    Effect.ASK: "It holds every call of every tool for approval.",
    Effect.ALLOW: "It waives every tool's own need for approval, for everyone.",
}


@page()
def editor(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int | None = None) -> HttpResponse:
    catalog = hub.catalog
    blank = Rule(**{name: request.GET.get(name, "") for name in TEXTS} | {"effect": Effect.ASK})
    row = blank if rule_id is None else rule_row(rule_id)
    context = {
        "rule": row,
        "version": version(_shown(row)),
        "effects": EFFECTS,
        "examples": _EXAMPLES,
        "choices": {
            "tool": sorted(catalog.tools),
            "namespace": sorted(known_namespaces(catalog)),
            "caller": sorted(key.name for key in catalog.keys.values()),
        },
    }
    return render(request, "rules/editor.html", context)


@action(Permission.READ)
def what_if(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int | None = None) -> HttpResponse:
    spec = None if "remove" in request.POST else _posted(request)
    try:
        replay = rules.try_rule(hub.database, actor, spec, rule_id)
        draft = rules.drafted(hub.catalog, actor, spec, rule_id) if spec else None
    except UnavailableError:
        raise
    except ToolhubError as error:  # a half-typed rule is no failure
        return render(request, "rules/_preview.html", {"fault": error.message})
    idle = why_idle(draft, hub.catalog, timezone.now()) if draft else []
    return render(request, "rules/_preview.html", {"replay": replay, "removing": not spec, "idle": idle})


@action(Permission.OPERATE)
def save(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int | None = None) -> HttpResponse:
    spec = _posted(request)
    warn_first(request, _warnings(hub, actor, spec, rule_id), heading="Save this rule?", verb="Save anyway")
    if rule_id is None:
        row = rules.add_rule(hub.database, actor, spec)
    else:
        with unless_changed(request, hub, EventTopic.RULE, f"rule {rule_id}", lambda: _stored(rule_id)):
            row = rules.change_rule(hub.database, actor, rule_id, spec)
    return done(request, f"Rule {row.pk} is saved.", go=f"{reverse('rules')}#rule-{row.pk}")


@action(Permission.OPERATE)
def remove(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int) -> HttpResponse:
    with unless_changed(request, hub, EventTopic.RULE, f"rule {rule_id}", lambda: _stored(rule_id)):
        row = rules.remove_rule(hub.database, actor, rule_id)
    values = {name: getattr(row, name) for name in TEXTS} | {"expires_at": str(row.expires_at or "")}
    undo = None if row.as_rule().has_expired(timezone.now()) else (reverse("rule-add"), values)
    go = reverse("rules") if "leave" in request.POST else ""
    return done(request, f"Rule {rule_id} is removed.", go=go, undo=undo)


def _posted(request: HttpRequest) -> dict[str, Any]:
    texts = {name: request.POST.get(name, "") for name in TEXTS}
    if request.POST.get("seconds") == "keep":
        return texts
    return texts | {"seconds": posted_seconds(request), "expires_at": request.POST.get("expires_at") or None}


def _warnings(hub: Hub, actor: Caller, spec: dict[str, Any], rule_id: int | None) -> list[str]:
    rule = rules.drafted(hub.catalog, actor, spec, rule_id)
    is_narrowed = rule.tool or rule.namespace or rule.caller or rule.run_id or rule.test
    idle = why_idle(rule, hub.catalog, timezone.now())
    return idle if idle or is_narrowed else [_ON_EVERY_CALL[rule.effect]]


def _stored(rule_id: int) -> Shown:
    row = Rule.objects.filter(pk=rule_id).first()
    return _shown(row) if row else None


def _shown(row: Rule) -> Shown:
    return {
        "Effect": row.effect,
        "Tool": row.tool or "any",
        "Namespace": row.namespace or "any",
        "Caller": row.caller or "any",
        "Run": row.run_id or "any",
        "When": row.test or "always",
        "Reason": row.reason,
        "Expires": in_utc(row.expires_at) if row.expires_at else "never",
    }
