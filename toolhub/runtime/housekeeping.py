"""Tidying up. Every chore is a conditional write, so among many processes each happens once."""

import logging
import threading
import time
from datetime import datetime

from django.conf import settings
from django.db import connection
from django.utils import timezone

from toolhub.core.errors import UnavailableError
from toolhub.core.history.status import WAITING, Status
from toolhub.core.tools.breaker import BreakerState
from toolhub.runtime.announcer import Announcer
from toolhub.runtime.authentication import Authenticator
from toolhub.runtime.calls.active import ActiveCalls
from toolhub.runtime.calls.claims import Claims
from toolhub.runtime.database import Database
from toolhub.runtime.disk import DiskKeeper
from toolhub.runtime.membership import Membership
from toolhub.runtime.tracing.service import Traces
from toolhub.store.database import OUTAGES, unavailable
from toolhub.store.models import Call, Process
from toolhub.store.writer import Job, Write
from toolhub.store.writes import access, breakers, outcomes, processes, retention, switches, waiting

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_RETENTION_SECONDS = 600


class Housekeeper:
    def __init__(
        self,
        database: Database,
        membership: Membership,
        authenticator: Authenticator,
        announcer: Announcer,
        active: ActiveCalls,
        claims: Claims,
        traces: Traces,
    ) -> None:
        self._database = database
        self._membership = membership
        self._authenticator = authenticator
        self._announcer = announcer
        self._active = active
        self._claims = claims
        self._traces = traces
        self._disk = DiskKeeper(database)
        self._next_retention = 0.0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="toolhub-housekeeping", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()

    def tidy(self) -> None:
        """Do what is due now. This reads the database on the calling thread."""
        self._disk.tend(keeps_reserve=self._membership.serves)
        now = timezone.now()
        self._bury_dead_peers(now)
        self._interrupt_forgotten_calls()
        if Call.objects.filter(status__in=WAITING, expires_at__lte=now).exists():
            self._commit(waiting.expire_overdue)
        if outcomes.unreported_calls(now).exists():
            self._commit(outcomes.give_up_unreported)
        catalog = self._database.feed.catch_up()
        groups = (*catalog.namespaces.values(), *catalog.providers.values())
        timers = [switch.until for switch in groups] + [
            entry.switch.until for entry in catalog.tools.values()
        ]
        if any(until and until <= now for until in timers):
            self._commit(switches.revert_timed_switches)
        opened = [each for each in catalog.tripped.values() if each.state == BreakerState.OPEN]
        if any(circuit.at(now.timestamp()).state != BreakerState.OPEN for circuit in opened):
            self._commit(breakers.announce_half_open)
        if uses := self._authenticator.take_uses():
            self._commit(lambda tx: access.note_key_uses(tx, uses.copy()))
        if self._membership.serves:
            approved = Call.objects.filter(status=Status.APPROVED, owner=None)
            for call_id in approved.values_list("id", flat=True):
                self._claims.dispatch(call_id)

    def _bury_dead_peers(self, now: datetime) -> None:
        membership = self._membership
        peers = list(Process.objects.exclude(id=membership.process.id))
        dead = [peer.id for peer in peers if membership.is_dead(peer)]
        trusts_clock = membership.is_steady or not membership.joined
        lapsed = [peer.id for peer in peers if peer.lease_until <= now and trusts_clock]
        if dead or lapsed or processes.orphaned_calls().exclude(owner=membership.process.id).exists():
            self._commit(lambda tx: processes.remove(tx, dead, lapsed))
            for process_id in dead:
                membership.bury(process_id)

    def _interrupt_forgotten_calls(self) -> None:
        """A commit can succeed although its answer is lost, which leaves a row that nothing is running."""
        mine = Call.objects.filter(status=Status.RUNNING, owner=self._membership.process.id)
        if forgotten := set(mine.values_list("id", flat=True)) - self._active.ids():
            cause = "The database was lost as the call started."
            self._commit(lambda tx: outcomes.interrupt(tx, mine.filter(id__in=forgotten), cause))

    def _delete_old(self) -> None:
        days = settings.TOOLHUB_RETENTION_DAYS
        if self._membership.serves and time.monotonic() >= self._next_retention:
            # Keep going for a fraction of each tick, so that deleting outpaces a busy hub.
            deadline = time.monotonic() + _TICK_SECONDS / 5
            while self._commit(lambda tx: retention.delete_old(tx, days)):
                if time.monotonic() > deadline:
                    return
            self._next_retention = time.monotonic() + _RETENTION_SECONDS

    def _commit(self, write: Write[object]) -> object:
        job = self._database.writer.commit(Job(write))
        self._announcer.announce_later(job.events)
        return job.result()

    def _run(self) -> None:
        while not self._closing.wait(_TICK_SECONDS):
            try:
                self.tidy()
                self._traces.send_owed()
                self._delete_old()
            except OUTAGES as error:
                unavailable(error)
            except UnavailableError:
                continue
            except Exception:
                logger.exception("Housekeeping failed.")
        connection.close()
