"""What every page's template knows: who is looking, what they may do, and where they can go."""

import hashlib
from functools import cache
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import resolve, reverse

from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.web.doors import actor_of
from toolhub.web.scopes import scope_in_words

# Each page's URL name, which also names its icon, its label, and the key that follows `g`.
_EVERYDAY = [
    ("overview", "Overview", "o"),
    ("approvals", "Approvals", "a"),
    ("runs", "Runs", "v"),
    ("calls", "Calls", "c"),
    ("tools", "Tools", "t"),
    ("rules", "Rules", "r"),
    ("keys", "Keys", "k"),
    ("audit", "Audit", "h"),
]
_MORE = [
    ("breakers", "Breakers", "b"),
    ("suggestions", "Suggestions", "i"),
    ("limits", "Limits", "l"),
    ("why", "Why?", "w"),
    ("states", "Saved states", "s"),
    ("plugins", "Plugins", "p"),
    ("upstreams", "Upstreams", "u"),
    ("people", "People", "e"),
    ("notifications", "Notifications", "n"),
]


class Link(NamedTuple):
    name: str
    label: str
    key: str
    path: str
    is_everyday: bool


def abilities(actor: Caller | None) -> dict[str, bool]:
    """A template's `may`: `may.read`, `may.decide`, `may.operate`, `may.call` and `may.administer`.

    `may.whole_hub` is false for someone who is limited to namespaces. All that an admin does needs it.
    """
    may = {each.name.lower(): bool(actor and actor.may(each)) for each in Permission}
    whole_hub = bool(actor and actor.reaches(None))
    return may | {"whole_hub": whole_hub, "administer": may["administer"] and whole_hub}


def rights(actor: Caller) -> str:
    """A digest of the rights that a page was drawn for. It loads itself again when they have changed."""
    namespaces = None if actor.namespaces is None else sorted(actor.namespaces)
    return hashlib.sha256(ascii((actor.role, namespaces, sorted(actor.groups))).encode()).hexdigest()[:16]


@cache
def _links(role: Role, whole_hub: bool) -> dict[str, Link]:
    links = {}
    for page in (*_EVERYDAY, *_MORE):
        path = reverse(page[0])
        view: Any = resolve(path).func
        if role.may(view.permission) and (whole_hub or view.scoped):
            links[page[0]] = Link(*page, path, is_everyday=page in _EVERYDAY)
    return links


def shell(request: HttpRequest) -> dict[str, Any]:
    actor = actor_of(request)
    first = request.path.split("/")[1]
    links = _links(actor.role, actor.reaches(None)) if actor else {}
    return {
        "actor": actor,
        "may": abilities(actor),
        "scope_in_words": scope_in_words(actor) if actor else "",
        "rights": rights(actor) if actor else "",
        "nav_links": links.values(),
        "nav_current": links.get({"": "overview", "namespaces": "tools"}.get(first, first)),
    }
