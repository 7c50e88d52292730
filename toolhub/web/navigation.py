"""What every page's template knows: who is looking, what they may do, and where they can go."""

import hashlib
from functools import cache
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import resolve, reverse

from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.web.doors import actor_of

# Each page's URL name, which also names its icon, its label, and the key that follows `g`.
_SECTIONS = {
    "Watch": [
        ("overview", "Overview", "o"),
        ("approvals", "Approvals", "a"),
        ("calls", "Calls", "c"),
        ("breakers", "Breakers", "b"),
    ],
    "Control": [
        ("tools", "Tools", "t"),
        ("rules", "Rules", "r"),
        ("limits", "Limits", "l"),
        ("why", "Why?", "w"),
        ("states", "Saved states", "s"),
    ],
    "Connect": [
        ("plugins", "Plugins", "p"),
        ("upstreams", "Upstreams", "u"),
        ("keys", "Keys", "k"),
        ("notifications", "Notifications", "n"),
    ],
    "Review": [("audit", "Audit", "h")],
}


class Link(NamedTuple):
    name: str
    label: str
    key: str
    path: str


def abilities(actor: Caller | None) -> dict[str, bool]:
    """A template's `may`: `may.read`, `may.decide`, `may.operate`, `may.call` and `may.administer`."""
    return {each.name.lower(): bool(actor and actor.may(each)) for each in Permission}


def rights(actor: Caller) -> str:
    """A digest of the rights that a page was drawn for. It loads itself again when they have changed."""
    namespaces = None if actor.namespaces is None else sorted(actor.namespaces)
    return hashlib.sha256(ascii((actor.role, namespaces, sorted(actor.groups))).encode()).hexdigest()[:16]


@cache
def _sections(role: Role) -> list[tuple[str, list[Link]]]:
    sections = []
    for title, pages in _SECTIONS.items():
        links = []
        for name, label, key in pages:
            path = reverse(name)
            if role.may(resolve(path).func.permission):  # type: ignore[attr-defined]
                links.append(Link(name, label, key, path))
        if links:
            sections.append((title, links))
    return sections


def shell(request: HttpRequest) -> dict[str, Any]:
    actor = actor_of(request)
    first = request.path.split("/")[1]
    return {
        "actor": actor,
        "may": abilities(actor),
        "rights": rights(actor) if actor else "",
        "nav_sections": _sections(actor.role) if actor else [],
        "nav_current": {"": "overview", "namespaces": "tools"}.get(first, first),
    }
