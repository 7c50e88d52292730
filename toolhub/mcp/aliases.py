"""Shorter names, for a client that would drop the tools whose names are too long."""

import re

from toolhub.core.policy.callers import Caller
from toolhub.core.tools.formats import portable_name
from toolhub.runtime.hub import Hub
from toolhub.runtime.offers.pacing import paced
from toolhub.runtime.offers.service import offers_of

_ALIAS = re.compile(r"[\w-]+_[0-9a-f]{8}")


async def own_name(hub: Hub, caller: Caller, name: str, longest_name: int | None) -> str:
    """The name of the tool that a client was shown as `name`."""
    if len(name) != longest_name or name in hub.registry.loaded or not _ALIAS.fullmatch(name):
        return name
    offers = offers_of(hub)
    names = offers.aliases.peek(longest_name, hub.registry.version)
    if names is None:
        names = await offers.in_turn(caller, lambda: names_by_alias(hub, len(name)))
    return names.get(name, name)


def names_by_alias(hub: Hub, longest_name: int) -> dict[str, str]:
    def build() -> dict[str, str]:
        names, taken = {}, set(hub.registry.names())
        for name in paced(sorted(name for name in taken if len(name) > longest_name)):
            alias = portable_name(name, taken, longest_name)
            names[alias] = name
            taken.add(alias)
        return names

    return offers_of(hub).aliases.get(longest_name, hub.registry.version, build)
