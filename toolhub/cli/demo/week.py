"""The demo's history: what happens when. It is played at the first start, and ends at that moment."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import Any

from django.db.backends.signals import connection_created

from toolhub.cli.demo import incidents, routine
from toolhub.cli.demo.acting import Past
from toolhub.cli.demo.clock import PastClock
from toolhub.cli.demo.furnishing import furnish
from toolhub.core.policy.callers import Caller
from toolhub.runtime import opening

Scene = Callable[[Past], None]

_DAYS = 7
# By the hour, in days that end at the start of the demo.
_EACH_DAY: list[tuple[float, Scene]] = [
    (1, routine.restock),
    *((hour, routine.sell) for hour in (2, 6, 11, 15, 18, 21)),
    (8, routine.haggle),
    (13, routine.refund),
    (17, routine.replace),
    (22, routine.haggle),
]
# Most are in the last hour, so that they are today's in any time zone.
_MINUTES_AGO: list[tuple[float, Scene]] = [
    (4 * 1440 + 300, incidents.edited_refund),
    (2 * 1440 + 900, incidents.stocktake),
    (58, incidents.loop),
    (47, incidents.code),
    *((minutes, routine.sell) for minutes in (49, 40, 37, 25, 17, 3)),
    (38, routine.replace),
    (34, incidents.large_refund),
    (23, incidents.half_signed_refund),
    (15, incidents.supplier_goes_down),
    (12, routine.haggle),
    (8, incidents.waiting_refund),
    (5, incidents.waiting_purchase),
]


def play_week(actor: Caller) -> None:
    """On a Hub of its own, so that the server loads the plugins afresh, on its own loop."""
    clock = PastClock(timedelta(days=_DAYS))
    with _quick_and_quiet(), closing(opening.open()) as hub, clock.in_use():
        past = Past(hub, clock)
        furnish(hub, actor)
        # As a server, whose waiting calls outlive it.
        hub.membership.start_serving()
        hub.calls.claims.enabled = True
        for minutes, scene in sorted(_schedule(), key=lambda each: -each[0]):
            clock.skip_to(timedelta(minutes=minutes))
            scene(past)


@contextmanager
def _quick_and_quiet() -> Iterator[None]:
    """Waiting for the disk would take most of the start, and the week's failures are no news for the log."""

    def hurry(connection: Any, **_: Any) -> None:
        connection.connection.execute("PRAGMA synchronous = OFF")

    connection_created.connect(hurry)
    logging.disable(logging.INFO)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
        connection_created.disconnect(hurry)


def _schedule() -> Iterator[tuple[float, Scene]]:
    yield from _MINUTES_AGO
    for days in range(1, _DAYS + 1):
        yield from ((days * 1440 - hour * 60, scene) for hour, scene in _EACH_DAY)
