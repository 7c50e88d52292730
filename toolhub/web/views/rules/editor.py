"""The editor that tries a rule on the recorded calls as it is typed, and saves or removes it."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from toolhub.core.errors import ForbiddenError, InvalidInputError, ToolhubError, UnavailableError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy import rules as policy
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.idle_rules import why_idle
from toolhub.core.policy.rules import Effect
from toolhub.core.policy.shortfalls import rule_shortfall
from toolhub.core.policy.sign_offs import SignOff
from toolhub.core.policy.visible import rule_namespace, visible_keys, visible_tools
from toolhub.core.redaction.kinds import KINDS, hidden_in_words
from toolhub.core.sentences.words import in_words
from toolhub.core.sentences.writing import as_cel
from toolhub.core.text.lists import from_commas, with_commas
from toolhub.runtime.controls import rules
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.hub import Hub
from toolhub.store.models import Rule
from toolhub.store.queries.rules import rule_row
from toolhub.web.doors import action, done, page
from toolhub.web.navigation import abilities
from toolhub.web.scopes import to_rule
from toolhub.web.sentences import offers
from toolhub.web.sentences.rows import as_rows, is_a_sentence, posted_sentence
from toolhub.web.sentences.slips import unlisted_values
from toolhub.web.templatetags.formats import in_utc
from toolhub.web.versions import Shown, unless_changed, version
from toolhub.web.views.rules.drafts import EXAMPLES, new_rule
from toolhub.web.views.rules.listing import EFFECTS, TEXTS, may_change
from toolhub.web.views.tools.switches import posted_seconds
from toolhub.web.warnings import warn_first

_ON_EVERY_CALL = {
    Effect.DENY: "It blocks every call of every tool, from everyone.",
    Effect.ASK: "It makes every call of every tool wait for approval.",
    Effect.ALLOW: "It waives every tool's own need for approval, for everyone.",
}


@page(scoped=to_rule)
def editor(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int | None = None) -> HttpResponse:
    catalog = hub.catalog
    row = new_rule(hub, actor, request.GET) if rule_id is None else rule_row(rule_id)
    context = {
        "rule": row,
        "version": version(_shown(row)),
        "approvers": with_commas(row.approvers),
        "fields": with_commas(row.fields),
        "from_call": request.GET.get("call", ""),
        "effects": EFFECTS,
        "kinds": KINDS,
        "sentence": json.dumps(
            {
                "offer": offers.for_a_rule(catalog, actor, row.tool, row.namespace),
                "sentence": as_rows(row.test),
            }
        ),
        "examples": EXAMPLES,
        "choices": {
            "tool": sorted(visible_tools(catalog, actor)),
            "namespace": sorted(filter(actor.reaches, known_namespaces(catalog))),
            "group": sorted({group for person in catalog.people.values() for group in person.groups}),
            "caller": sorted(key.name for key in visible_keys(catalog, actor)),
        },
    }
    if row.pk and not may_change(catalog, actor, row):
        context["may"] = abilities(actor) | {"operate": False}
    return render(request, "rules/editor.html", context)


@action(Permission.READ, scoped=to_rule)
def what_if(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int | None = None) -> HttpResponse:
    try:
        spec = None if "remove" in request.POST else _posted(request)
        draft = rules.drafted(hub.catalog, actor, spec, rule_id) if spec else None
        replay = rules.try_rule(hub.database, actor, spec, rule_id) if _decides(hub, draft, rule_id) else None
    except UnavailableError:
        raise
    except ToolhubError as error:  # a half-typed rule is no failure
        return render(
            request,
            "rules/_preview.html",
            {"fault": error.message, "is_a_sentence": is_a_sentence(request.POST)},
        )
    idle = _doubts(hub.catalog, actor, draft) if draft else []
    return render(request, "rules/_preview.html", {"replay": replay, "draft": draft, "idle": idle})


def _decides(hub: Hub, draft: policy.Rule | None, rule_id: int | None) -> bool:
    """Whether the change can alter any call's outcome, which a `redact` rule never does."""
    sides = [draft, *(rule for rule in hub.catalog.rules if rule.id == rule_id)]
    return any(side and side.effect != Effect.REDACT for side in sides)


@action(Permission.OPERATE, scoped=to_rule)
def save(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int | None = None) -> HttpResponse:
    spec = _posted(request)
    warn_first(request, _warnings(hub, actor, spec, rule_id), heading="Save this rule?", verb="Save anyway")
    if rule_id is None:
        row = rules.add_rule(hub.database, actor, spec)
    else:
        with unless_changed(request, hub, EventTopic.RULE, f"rule {rule_id}", lambda: _stored(rule_id)):
            row = rules.change_rule(hub.database, actor, rule_id, spec)
    return done(request, f"Rule {row.pk} is saved.", go=f"{reverse('rules')}#rule-{row.pk}")


@action(Permission.OPERATE, scoped=to_rule)
def remove(request: HttpRequest, hub: Hub, actor: Caller, rule_id: int) -> HttpResponse:
    with unless_changed(request, hub, EventTopic.RULE, f"rule {rule_id}", lambda: _stored(rule_id)):
        row = rules.remove_rule(hub.database, actor, rule_id)
    values = {name: getattr(row, name) for name in TEXTS} | {"expires_at": str(row.expires_at or "")}
    values |= {"approvers": with_commas(row.approvers), "approvals": str(row.approvals)}
    values |= {"hide": with_commas(row.hide), "fields": with_commas(row.fields)}
    undo = None if row.as_rule().has_expired(timezone.now()) else (reverse("rule-add"), values)
    go = reverse("rules") if "leave" in request.POST else ""
    return done(request, f"Rule {rule_id} is removed.", go=go, undo=undo)


def _posted(request: HttpRequest) -> dict[str, Any]:
    texts = {name: request.POST.get(name, "") for name in TEXTS} | _posted_sign_off(request)
    texts |= _posted_hiding(request) if texts["effect"] == Effect.REDACT else _posted_test(request)
    if request.POST.get("seconds") == "keep":
        return texts
    return texts | {"seconds": posted_seconds(request), "expires_at": request.POST.get("expires_at") or None}


def _posted_test(request: HttpRequest) -> dict[str, Any]:
    form = request.POST
    test = as_cel(posted_sentence(form)) if is_a_sentence(form) else form.get("test", "")
    return {"test": test, "hide": [], "fields": []}


def _posted_hiding(request: HttpRequest) -> dict[str, Any]:
    """The test is out of sight, and so not meant."""
    hide, fields = (from_commas(",".join(request.POST.getlist(name))) for name in ("hide", "fields"))
    if not hide and not fields:
        raise InvalidInputError("Tick what to hide, or name a field.")
    return {"test": "", "hide": hide, "fields": fields}


def _posted_sign_off(request: HttpRequest) -> dict[str, Any]:
    """Its fields are hidden, and so not meant, unless the rule asks."""
    if request.POST.get("effect") != Effect.ASK:
        return {"approvers": [], "approvals": 1}
    count = request.POST.get("approvals", "").strip() or "1"
    return {
        "approvers": from_commas(request.POST.get("approvers", "")),
        "approvals": int(count) if count.isdecimal() and len(count) < 10 else count,
    }


def _warnings(hub: Hub, actor: Caller, spec: dict[str, Any], rule_id: int | None) -> list[str]:
    rule = rules.drafted(hub.catalog, actor, spec, rule_id)
    if not actor.reaches(None) and rule_namespace(hub.catalog, rule) is None:
        raise ForbiddenError("This rule would reach the whole hub. Name one of your tools or namespaces.")
    is_narrowed = rule.tool or rule.namespace or rule.caller or rule.run_id or rule.test
    is_as_meant = is_narrowed or rule.effect == Effect.REDACT
    idle = _doubts(hub.catalog, actor, rule)
    reach = idle if idle or is_as_meant else [_ON_EVERY_CALL[rule.effect]]
    return [*reach, *filter(None, [rule_shortfall(hub.catalog, rule)])]


def _doubts(catalog: Catalog, actor: Caller, rule: policy.Rule) -> list[str]:
    entry = visible_tools(catalog, actor).get(rule.tool)
    schema = (entry.declaration or {}).get("parameters", {}) if entry else {}
    return [*why_idle(rule, catalog, actor, timezone.now()), *unlisted_values(rule.test, schema)]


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
        "When": in_words(row.test) or "always",
        "Hides": hidden_in_words(row.hide, row.fields) or "nothing",
        "Sign-off": str(sign_off) if (sign_off := SignOff.of(vars(row))) else "none",
        "Reason": row.reason,
        "Expires": in_utc(row.expires_at) if row.expires_at else "never",
    }
