"""Telling each connected client when its own list of tools has changed, and only then."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from toolhub.core.policy.callers import Caller
from toolhub.core.tools.conditions import SelectionContext
from toolhub.mcp.listing import list_digest
from toolhub.mcp.wire import Changes
from toolhub.runtime.hub import Hub
from toolhub.runtime.offers.service import offers_of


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
        self._offers = offers_of(hub)
        self._followers: set[Follower] = set()
        self._digests: dict[tuple[str, str], str | None] = {}
        self._inputs: tuple[object, ...] = ()

    async def digest(self, caller: Caller, context: SelectionContext | None) -> str | None:
        """The same in every process that would list the same tools. None for an ended or off key."""
        return await self._offers.in_turn(caller, partial(self._digest, caller.id, context))

    @asynccontextmanager
    async def following(
        self, caller: Caller, context: SelectionContext | None, known: str | None = None
    ) -> AsyncIterator[Follower]:
        """Hear of changes since the list with the digest `known`, or from now on."""
        follower = Follower(caller.id, context, known or await self.digest(caller, context))
        # An older digest would tell this follower of a change that came before it.
        self._digests.pop(follower.audience, None)
        self._followers.add(follower)
        try:
            yield follower
        finally:
            self._followers.discard(follower)

    async def announce(self) -> None:
        """Wake each follower whose list is no longer the one that it knows."""
        followers = list(self._followers)
        earlier = self._digests if followers and await self._nothing_changed() else {}
        self._digests = digests = {}
        for follower in followers:
            audience = follower.audience
            if audience in earlier:
                digests[audience] = earlier[audience]
            elif audience not in digests:
                # Not in the key's turn, for which every other key's notice would have to wait.
                work = partial(self._digest, follower.caller_id, follower.context)
                digests[audience] = await self._offers.on_thread(work)
            if digests[audience] not in (None, follower.known):
                follower.known = digests[audience]
                follower.set()

    def _digest(self, caller_id: str, context: SelectionContext | None) -> str | None:
        caller = self._hub.catalog.keys_by_id.get(caller_id)
        if not (caller and caller.role) or caller.switched_off:
            return None
        return list_digest(self._hub, caller, context)

    async def _nothing_changed(self) -> bool:
        lineup = self._offers.current_lineup() or await self._offers.on_thread(self._offers.lineup)
        before, self._inputs = self._inputs, (lineup.number, self._hub.catalog.keys)
        return before == self._inputs
