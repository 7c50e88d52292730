"""Who gets through a page, an action or a region, when they are limited to some namespaces.

    @page()                  it is about the whole hub, and they are refused
    @page(scoped=True)       it shows and changes only what the actor reaches
    @page(scoped=to_tool)    it is about one thing, which is not found unless the actor reaches it

Nothing here is asked of someone who reaches the whole hub.
"""

from collections.abc import Callable, Mapping
from typing import Any

from toolhub.core.errors import ForbiddenError
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.visible import visible_rule, visible_tool
from toolhub.core.text.lists import listed
from toolhub.runtime.hub import Hub
from toolhub.store.models import Call
from toolhub.store.queries.calls import calls_in_scope, unknown_call
from toolhub.store.queries.upstreams import visible_upstream

# A region's parameters, or the arguments in a view's address over the fields that were posted to it.
Named = Mapping[str, Any]
Scope = bool | Callable[[Hub, Caller, Named], None]

_MOST_NAMED = 10


def admit(scoped: Scope, hub: Hub, actor: Caller, named: Named) -> None:
    if actor.reaches(None):
        return
    if not scoped:
        raise not_the_whole_hub(actor)
    if callable(scoped):
        scoped(hub, actor, named)


def not_the_whole_hub(actor: Caller) -> ForbiddenError:
    return ForbiddenError(f"This is about the whole hub, and you see {scope_in_words(actor)}.")


def scope_in_words(actor: Caller) -> str:
    """Empty for someone who reaches the whole hub."""
    if actor.namespaces is None:
        return ""
    if not actor.namespaces:
        return "no namespace until an admin gives you one"
    names = sorted(actor.namespaces, key=str.casefold)
    return f"only the namespace{'s' * (len(names) > 1)} {listed(names, _MOST_NAMED)}"


def can_move_tools(actor: Caller) -> bool:
    """A move takes a namespace to leave, and another to go to."""
    return actor.namespaces is None or len(actor.namespaces) > 1


def to_tool(hub: Hub, actor: Caller, named: Named) -> None:
    visible_tool(hub.catalog, actor, named["name"])


def to_call(hub: Hub, actor: Caller, named: Named) -> None:
    if not calls_in_scope(Call.objects.filter(id=named["call_id"]), actor).exists():
        raise unknown_call(named["call_id"])


def to_upstream(hub: Hub, actor: Caller, named: Named) -> None:
    visible_upstream(actor, named["name"])


def to_rule(hub: Hub, actor: Caller, named: Named) -> None:
    """The stored rule, if there is one, and the tool that its form names."""
    catalog = hub.catalog
    if "rule_id" in named:
        visible_rule(catalog, actor, named["rule_id"])
    if (tool := named.get("tool", "").strip()) in catalog.tools:
        visible_tool(catalog, actor, tool)
