"""The offers of one hub, assembled at their first use."""

import asyncio
import hashlib
import threading
import time
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from django.utils import timezone

from toolhub.core import limits
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.selection import consider
from toolhub.core.tools.conditions import SelectionContext, first_objection
from toolhub.runtime.database import Database
from toolhub.runtime.hub import Hub
from toolhub.runtime.offers.lineup import Lineup
from toolhub.runtime.offers.memo import Memo
from toolhub.runtime.offers.offer import Offer
from toolhub.runtime.offers.pacing import paced
from toolhub.runtime.threads import DaemonPool
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.turns import Turns, end_turn

if TYPE_CHECKING:
    from toolhub.runtime.offers.finder import Finder

T = TypeVar("T")
_BYTES_FOR_A_TOOL = 120  # in an offer's list, dict and set
_LONGEST_BUILD_SECONDS = 30.0
_SENT_BYTES_A_SECOND = 200 * limits.MIB

_of_hubs: dict[Hub, "Offers"] = {}
_lock = threading.Lock()


def offers_of(hub: Hub) -> "Offers":
    with _lock:
        if hub not in _of_hubs:
            _of_hubs[hub] = Offers(hub.database, hub.registry, hub.turns)
            hub.on_close(lambda: _of_hubs.pop(hub).close())
        return _of_hubs[hub]


class Declared(NamedTuple):
    in_order: list[str]  # of registration
    names: frozenset[str]


class Offers:
    """A plain method may take long, so the event loop calls it through `in_turn` or `on_thread`."""

    def __init__(self, database: Database, registry: Toolset, turns: Turns) -> None:
        self._database = database
        self._registry = registry
        self._turns = turns
        # Not the database's threads, on which Pause all would wait behind lists.
        self._threads = DaemonPool("toolhub-lists", 4)
        self._lineup: Lineup | None = None
        self._lineup_lock = threading.Lock()
        self._failed_tests = Memo[frozenset[int]](4 * limits.MIB, lambda failed: 60 * len(failed))
        self._offers = Memo[Offer](16 * limits.MIB, lambda offer: _BYTES_FOR_A_TOOL * len(offer.governed))
        self.bodies = Memo[bytes](limits.CACHED_LISTS_BYTES, len)  # lists as the doors have encoded them
        self.items = Memo[list[bytes]](limits.CACHED_LISTS_BYTES // 2, lambda items: sum(map(len, items)))
        self.aliases = Memo[dict[str, str]](8 * limits.MIB, lambda names: 2 * _BYTES_FOR_A_TOOL * len(names))
        self._declared = Memo[Declared](8 * limits.MIB, lambda each: _BYTES_FOR_A_TOOL * len(each.in_order))

    def close(self) -> None:
        self._threads.close(wait=5)

    @cached_property
    def finder(self) -> "Finder":
        from toolhub.runtime.offers.finder import Finder

        with _lock:  # from Python 3.12 on, two threads may both be here
            return vars(self).setdefault("finder", Finder(self._database))  # type: ignore[no-any-return]

    async def on_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._threads.submit(work))

    async def in_turn(self, caller: Caller, work: Callable[[], T], *, searches: bool = False) -> T:
        """On a thread, one at a time for each caller, and within that caller's share of the time."""
        end_turn()
        with self._turns.turn(caller.id) as turn:
            if searches and not self.finder.is_current:
                # The index serves everyone, so whoever happens to come first is not charged for it.
                await turn.take(_LONGEST_BUILD_SECONDS)
                await self.on_thread(self.finder.catch_up)
            await turn.begin_work()
            # By the clock, a list that is ready would be charged for the wait behind other callers' work.
            result, turn.cost = await self.on_thread(lambda: _with_cost(work))
            if isinstance(result, bytes) and len(result) > limits.MIB:
                # Sending it costs the loop time too, but outside the turn: the client sets that pace.
                turn.cost += (sending := len(result) / _SENT_BYTES_A_SECOND)
                await asyncio.sleep(sending)
            return result

    def current_lineup(self) -> Lineup | None:
        """None when it must be worked out again. The event loop may ask."""
        lineup = self._lineup
        is_current = lineup and lineup.is_current(self._registry, self._database.catalog, timezone.now())
        return lineup if is_current else None

    def lineup(self) -> Lineup:
        with self._lineup_lock:
            self._lineup = lineup = self.current_lineup() or Lineup(
                self._registry, self._database.catalog, timezone.now()
            )
            return lineup

    def offer(self, caller: Caller, claimed: SelectionContext | None, *, whole: bool = False) -> Offer:
        """As `select` chooses. Callers share an offer if their scopes and their conditions' answers agree."""
        lineup, context = self.lineup(), caller.vouched(claimed)
        failed = self._failed(lineup, caller, context)
        cut = SelectionContext() if whole else context

        def build() -> Offer:
            out = {name for number in failed for name in lineup.tests[number].tools}
            tools = [tool for tool in lineup.tools if tool.name not in out]
            considered = consider(tools, caller, cut, lineup.made_at, asks_conditions=False)
            return Offer([tool for tool, objection in paced(considered) if objection is None], lineup.number)

        audience = (caller.namespaces, _digest((sorted(failed), list(cut.recent_tools), cut.token_budget)))
        return self._offers.get(audience, lineup.number, build)

    def found(
        self, caller: Caller, claimed: SelectionContext | None, query: str, limit: int
    ) -> list[Governed]:
        """The best matches among the tools that the caller may call."""
        # A token budget and the recent tools shorten a list, but stop no call.
        offer = self.offer(caller, claimed, whole=True)
        return [offer.by_name[name] for name in self.finder.ranked(query, offer.names, limit)]

    def declared(self, catalog: Catalog, reader: Caller, *, scripts: bool) -> Declared:
        """The tools in a reader's scope, on or off."""

        def build() -> Declared:
            entries = (
                each for each in catalog.tools.values() if each.declaration and (each.provider or scripts)
            )
            in_order = paced(sorted(entries, key=lambda entry: entry.position))
            names = [entry.name for entry in in_order if reader.reaches(entry.settings.namespace)]
            return Declared(names, frozenset(names))

        return self._declared.get((reader.namespaces, scripts), catalog.revision, build)

    def _failed(self, lineup: Lineup, caller: Caller, context: SelectionContext) -> frozenset[int]:
        """CEL gives the same answer for the same context. Python may not, so it is asked every time."""
        if not lineup.tests:
            return frozenset()

        def among(numbers: list[int]) -> frozenset[int]:
            tests = ((number, lineup.tests[number]) for number in paced(numbers))
            return frozenset(
                number
                for number, test in tests
                if caller.reaches(test.namespace) and first_objection(test.conditions, context)
            )

        asker = (caller.namespaces, _digest(context))
        known = self._failed_tests.get(asker, lineup.number, lambda: among(lineup.without_predicates))
        return known | among(lineup.with_predicates)


def _with_cost(work: Callable[[], T]) -> tuple[T, float]:
    began = time.thread_time()
    return work(), time.thread_time() - began


def _digest(value: object) -> Hashable:
    """A context can be megabytes long, and must not be kept as a key."""
    return hashlib.blake2b(ascii(value).encode(), digest_size=16).digest()
