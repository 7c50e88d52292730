"""A server's courier. Every server process runs one, and a claim decides which of them sends."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta

from django.utils import timezone

from toolhub.core.errors import UnavailableError
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.text.notices import Message
from toolhub.runtime.database import Database
from toolhub.runtime.notifications import sending
from toolhub.runtime.origin import origin
from toolhub.runtime.threads import DaemonPool
from toolhub.store.models import Destination
from toolhub.store.queries.notifications import in_hand, ready
from toolhub.store.writes import deliveries
from toolhub.store.writes.destinations import MOST_DESTINATIONS

logger = logging.getLogger(__name__)

GATHER_SECONDS = 2.0
TICK_SECONDS = 0.5


@asynccontextmanager
async def serve(database: Database) -> AsyncIterator[None]:
    courier = Courier(database)
    try:
        yield
    finally:
        await asyncio.to_thread(courier.close)


class Courier:
    def __init__(self, database: Database) -> None:
        self._database = database
        # A thread for each, so that one that hangs delays no other.
        self._senders = DaemonPool("toolhub-notifications", MOST_DESTINATIONS)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="toolhub-courier", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """A message on its way is seen through, or the next server would send it again."""
        self._closing.set()
        self._thread.join()
        self._senders.close(wait=sending.LONGEST_DELIVERY_SECONDS + 1)

    def _run(self) -> None:
        while not self._closing.wait(TICK_SECONDS):
            with _surviving():
                for row in self._database.read(_ready):
                    self._claim(row)

    def _claim(self, seen: Destination) -> None:
        if row := self._database.commit(SYSTEM, lambda tx: deliveries.claim(tx, seen)):
            self._senders.submit(lambda: self._deliver(row))

    def _deliver(self, row: Destination) -> None:
        with _surviving():
            counts, notices = self._database.read(lambda: in_hand(row, timezone.now()))
            if not notices:
                self._database.commit(SYSTEM, lambda tx: deliveries.pass_over(tx, row))
                return
            # The same on every retry, so that a receiver can drop a repeat.
            identity = self._database.vault.keyed_hash(f"{row.pk} {row.created_at} {row.batch_end}".encode())
            message = Message(f"msg_{identity}", notices[0].at, origin(), counts, notices)
            error, arrived = sending.deliver(self._database.vault, row, message)
            if not arrived:
                logger.warning("A notification for %s failed, and will be tried again. %s", row.name, error)
            self._database.commit(SYSTEM, lambda tx: deliveries.settle(tx, row, error, arrived))


def _ready() -> list[Destination]:
    now = timezone.now()
    return ready(now, now - timedelta(seconds=GATHER_SECONDS))


@contextmanager
def _surviving() -> Iterator[None]:
    """Whatever fails here stays in the outbox, for a later tick."""
    try:
        yield
    except UnavailableError:
        pass  # the store reports an outage itself
    except Exception:
        logger.exception("Notifications could not be sent.")
