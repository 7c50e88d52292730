"""Following the events of every process, to keep this one's catalog current."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace

from django.db import connection

from toolhub.core.history.events import Event
from toolhub.core.policy.catalog import Catalog
from toolhub.store import models
from toolhub.store.catalog import caught_up, load_catalog
from toolhub.store.database import OUTAGES, unavailable
from toolhub.store.queries.keys import keys_in_use
from toolhub.store.queries.people import everyone

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.025
_OUTAGE_POLL_SECONDS = 0.25

Subscriber = Callable[[list[Event]], None]


def current_revision() -> int:
    with connection.cursor() as cursor:
        cursor.execute('SELECT "current" FROM toolhub_revision')
        return int(cursor.fetchone()[0])


class Feed:
    def __init__(self) -> None:
        self.catalog = load_catalog(current_revision())
        self._tickers: list[Callable[[], None]] = []
        self._subscribers: dict[object, Subscriber] = {}
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._follow, name="toolhub-feed", daemon=True)
        self._thread.start()

    def subscribe(self, subscriber: Subscriber) -> Callable[[], object]:
        """Hear each batch of events, in order, once the catalog has them. Subscribers must not block."""
        token = object()
        self._subscribers[token] = subscriber
        return lambda: self._subscribers.pop(token, None)

    def on_tick(self, ticker: Callable[[], None]) -> None:
        """Call it on the feed's thread after each poll."""
        self._tickers.append(ticker)

    def poke(self) -> None:
        self._wake.set()

    def catch_up(self) -> Catalog:
        """The catalog as of now. This reads the database on the calling thread."""
        revision = current_revision()
        if revision > self.catalog.revision:
            with self._lock:
                self._advance(revision)
        return self.catalog

    def reread_people(self) -> Catalog:
        """Django's own commands, such as `createsuperuser`, change people and record no event."""
        with self._lock:
            if (people := everyone()) != self.catalog.people:
                self.catalog = replace(self.catalog, people=people, keys=keys_in_use())
        return self.catalog

    def close(self) -> None:
        self._closed = True
        self._wake.set()
        self._thread.join()

    def _advance(self, revision: int) -> None:
        if revision <= self.catalog.revision:
            return
        rows = models.Event.objects.filter(revision__gt=self.catalog.revision, revision__lte=revision)
        events = [row.as_event() for row in rows.order_by("revision")]
        # Retention removes old bookkeeping events, so a process that slept for long finds gaps.
        complete = len(events) == revision - self.catalog.revision
        self.catalog = caught_up(self.catalog, revision, events) if complete else load_catalog(revision)
        for subscriber in list(self._subscribers.values()):
            try:
                subscriber(events)
            except Exception:
                logger.exception("A subscriber of the feed failed.")

    def _follow(self) -> None:
        pause = POLL_SECONDS
        while not self._closed:
            self._wake.wait(pause)
            self._wake.clear()
            pause = _OUTAGE_POLL_SECONDS
            try:
                self.catch_up()
                for ticker in self._tickers:
                    ticker()
                pause = POLL_SECONDS
            except OUTAGES as error:
                unavailable(error)
            except Exception:
                logger.exception("The feed could not be read.")
        connection.close()
