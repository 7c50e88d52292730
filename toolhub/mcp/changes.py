"""Telling each connected client when its own list of tools has changed, and only then."""

import asyncio
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.utils import timezone

from toolhub.core.tools.conditions import SelectionContext
from toolhub.mcp.listing import offered
from toolhub.mcp.wire import Changes
from toolhub.runtime.hub import Hub


class Follower(Changes):
    def __init__(self, caller_id: str, context: SelectionContext | None, known: str | None) -> None:
        super().__init__()
        self.caller_id = caller_id
        self.context = context
        self.audience = (caller_id, repr(context))
        self.known = known  # the digest of the last list that the client heard of


class ListChanges:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._followers: set[Follower] = set()
        self._digests: dict[tuple[str, str], str | None] = {}
        self._inputs: tuple[object, ...] = ()
        self._next_deadline: datetime | None = None

    def digest(self, caller_id: str, context: SelectionContext | None) -> str | None:
        """The same in every process that would list the same tools. None once the key has ended."""
        caller = self._hub.catalog.keys_by_id.get(caller_id)
        if caller is None or caller.role is None:
            return None
        tools = offered(self._hub, caller, context)
        listed = " ".join(f"{tool.name} {tool.definition_digest}" for tool in tools)
        return hashlib.blake2b(listed.encode(), digest_size=8).hexdigest()

    @contextmanager
    def following(
        self, caller_id: str, context: SelectionContext | None, known: str | None = None
    ) -> Iterator[Follower]:
        """Hear of changes since the list with the digest `known`, or from now on."""
        follower = Follower(caller_id, context, known or self.digest(caller_id, context))
        self._followers.add(follower)
        try:
            yield follower
        finally:
            self._followers.discard(follower)

    async def announce(self) -> None:
        """Wake each follower whose list is no longer the one that it knows."""
        earlier = self._digests if self._followers and self._nothing_changed() else {}
        self._digests = digests = {}
        for follower in list(self._followers):
            audience = follower.audience
            if audience in earlier:
                digests[audience] = earlier[audience]
            elif audience not in digests:
                digests[audience] = self.digest(follower.caller_id, follower.context)
                await asyncio.sleep(0)  # many keys with many tools must not hold calls up
            if digests[audience] not in (None, follower.known):
                follower.known = digests[audience]
                follower.set()

    def _nothing_changed(self) -> bool:
        catalog, registry, now = self._hub.catalog, self._hub.registry, timezone.now()
        inputs = (catalog.tools, catalog.namespaces, catalog.providers, catalog.keys, registry.loaded.copy())
        if inputs == self._inputs and (self._next_deadline is None or now < self._next_deadline):
            return True
        ends = (reason.switch.until for tool in registry.all(catalog) for reason, _ in tool.switches)
        self._inputs = inputs
        self._next_deadline = min((end for end in ends if end and end > now), default=None)
        return False
