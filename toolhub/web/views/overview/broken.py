"""The tools, plugins and upstreams that do not work, or wait for a review."""

from typing import Any

from django.utils import timezone

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.visible import visible_tripped
from toolhub.runtime.hub import Hub
from toolhub.runtime.plugins.discovery import from_here
from toolhub.store.queries.overview import broken_plugins, tripped_breakers
from toolhub.store.queries.upstreams import needing_attention
from toolhub.web.live.regions import region

_MOST_LISTED = 5


@region("overview/_broken.html", scoped=True)
def broken(hub: Hub, viewer: Caller) -> dict[str, Any]:
    now, tripped = timezone.now().timestamp(), visible_tripped(hub.catalog, viewer)
    plugins = broken_plugins() if viewer.reaches(None) else []
    return {
        "tripped": len(tripped),
        "breakers": [(row, row.circuit.at(now)) for row in tripped_breakers(tripped, _MOST_LISTED)],
        "plugins": [{"name": each.name, "error": from_here(each.error)} for each in plugins],
        "upstreams": [each for each in needing_attention() if viewer.reaches(each["name"])],
    }
