"""Entries of the audit trail, as people read them. Use these after `{% load audit %}`."""

import json
from collections.abc import Mapping
from datetime import datetime
from urllib.parse import quote, urlencode

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from toolhub.core.history.sentences.parts import Name, Part
from toolhub.core.history.sentences.telling import sentence_parts
from toolhub.core.policy.catalog import Catalog
from toolhub.runtime import opening
from toolhub.store.models import Event
from toolhub.web.templatetags.formats import local
from toolhub.web.templatetags.values import visible

register = template.Library()

May = Mapping[str, bool]

_LONGEST_RAW = 4000
_RAW_FIELDS = ("revision", "kind", "name", "actor", "actor_id", "before", "after", "data")


@register.simple_tag(takes_context=True)
def event_sentence(context: template.Context, event: Event) -> SafeString:
    catalog, may = opening.open().catalog, context["may"]
    return SafeString("".join(_marked_up(part, catalog, may) for part in sentence_parts(event.as_event())))


@register.filter
def raw_values(event: Event) -> SafeString:
    """A line for each field. An accepted upstream's definitions can be megabytes, so each is cut."""
    lines = []
    for field in _RAW_FIELDS:
        if (value := getattr(event, field)) not in (None, {}):
            text = json.dumps(value, ensure_ascii=False)
            cut = "… (the export has the rest)" * (len(text) > _LONGEST_RAW)
            lines.append(f"{field}: {text[:_LONGEST_RAW]}{cut}")
    return SafeString("\n".join(map(visible, lines)))


def _marked_up(part: Part, catalog: Catalog, may: May) -> str:
    if isinstance(part, datetime):
        return local(part)
    if not isinstance(part, Name):
        return visible(part)
    style, text = "who" if part.topic == "actor" else "name", visible(part.text)
    if path := _own_page(part, catalog, may) or _its_entries(part, may):
        return format_html('<a class="{}" href="{}"><bdi>{}</bdi></a>', style, path, text)
    return format_html('<bdi class="{}">{}</bdi>', style, text)


def _own_page(name: Name, catalog: Catalog, may: May) -> str:
    """Empty for what is gone, has no page, or has one that this reader may not open."""
    topic, id = name.topic, quote(name.id, safe="", errors="replace")
    if topic in ("call", "run"):
        return f"/{topic}s/{id}/"
    if not may["whole_hub"]:
        return ""
    if topic == "tool" and name.id in catalog.tools:
        return f"/tools/{id}/"
    if topic in ("key", "person") and may["administer"]:
        folder, callers = ("keys", catalog.keys) if topic == "key" else ("people", catalog.people)
        found = next((each for each in callers.values() if each.name == name.id), None)
        return f"/{folder}/{found.id.partition(':')[2]}/" if found else ""
    if topic == "rule" and any(str(rule.id) == name.id for rule in catalog.rules):
        return f"/rules/{id}/"
    if f"{topic}:{name.id}" in catalog.providers:
        return f"/plugins/#plugin-{id}" if topic == "plugin" else f"/upstreams/{id}/"
    if topic == "budget" and name.id in catalog.budgets:
        return f"/limits/#budget-{id}"
    if topic == "namespace" and name.id in catalog.namespaces:
        return f"/tools/?namespace={id}"
    if topic == "notification" and may["administer"]:
        return "/notifications/"
    return {"hub": "/tools/", "state": "/states/"}.get(topic, "")


def _its_entries(name: Name, may: May) -> str:
    if not (name.id and may["whole_hub"]):
        return ""
    wanted = name.text if name.topic == "rule" else name.id
    return "/audit/?" + urlencode({"actor" if name.topic == "actor" else "name": wanted}, errors="replace")
