"""`hub.traces`: each call's one span.

A call may outlive any process, so no span is kept open. Its ids are chosen as the call comes in, and stay in
`Call.trace` until it has ended. Whoever empties that column, under the lock, makes the span from the row.
"""

import logging
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from toolhub.core.errors import SetupFailedError, UnavailableError
from toolhub.runtime.database import Database
from toolhub.runtime.membership import Membership
from toolhub.runtime.tracing import variables
from toolhub.store.models import Call
from toolhub.store.writer import Job
from toolhub.store.writes import traces

if TYPE_CHECKING:
    from toolhub.runtime.tracing.exporting import ExportingProvider
    from toolhub.runtime.tracing.spans import Spans

logger = logging.getLogger(__name__)

SentContext = tuple[object, object]  # a traceparent and a tracestate as a caller sent them, unchecked
_SDK = "opentelemetry.sdk.trace"


class Traces:
    def __init__(self, database: Database, membership: Membership) -> None:
        self._database = database
        self._membership = membership
        self._is_forbidden = variables.forbid_tracing()
        self._should_export = bool(variables.exporters())
        self._spans: Spans | None = None
        self._own: ExportingProvider | None = None
        self._has_failed = False
        self._lock = threading.Lock()

    @property
    def is_on(self) -> bool:
        return self._started() is not None

    def start_serving(self) -> None:
        """A server's tools may make spans too, which go the same way. A script sees to that itself."""
        if self._started() and self._own:
            self._own.become_global()

    def begin(self, call: Call, sent: Sequence[SentContext], calling: Call | None) -> None:
        """Give a new call its `trace`. `calling` is the call whose tool makes it."""
        if spans := self._started():
            try:
                call.trace = spans.begin(call, sent, calling.trace if calling else None)
            except Exception:
                self._note_failure()

    def send(self, call: Call, trace: str) -> None:
        """Queue the spans of an ended call. This never waits for the collector."""
        if spans := self._started():
            # The namespace is empty for a made-up name, and also for a caller that may not call at all.
            is_known = bool(call.namespace) or call.tool in self._database.catalog.tools
            try:
                spans.send(call, trace, is_known=is_known)
            except Exception:
                self._note_failure()

    def send_owed(self) -> None:
        """For calls that ended with no outcome, perhaps in a process that traces nothing. This queries."""
        if self._spans and traces.owed(self._database.process_id, self._membership.serves).exists():
            self._send_taken(self._database.writer.commit(self._taking()))

    async def send_owed_now(self) -> None:
        """A script may end at once, and its own provider closes before the hub does."""
        with suppress(UnavailableError):
            self._send_taken(await self._database.writer.acommit(self._taking()))

    def close(self) -> None:
        if self._spans:
            with suppress(UnavailableError):
                self._send_taken(self._database.writer.commit(self._taking()))
        if self._own:
            self._own.close()

    def _taking(self) -> Job[list[Call]]:
        return Job(lambda tx: traces.take_owed(tx, self._membership.serves))

    def _send_taken(self, job: Job[list[Call]]) -> None:
        for call in job.result():
            self.send(call, str(call.trace))

    def _note_failure(self) -> None:
        """A program's own sampler or processor may raise, at every call."""
        if not self._has_failed:
            self._has_failed = True
            logger.exception("A span was lost, but calls are not affected. Later losses are not logged.")

    def _started(self) -> "Spans | None":
        """The SDK is slow to import, so a command that makes no call does without it."""
        if not self._spans and (self._should_export or _SDK in sys.modules) and not self._is_forbidden:
            with self._lock:
                self._spans = self._spans or self._start()
        return self._spans

    def _start(self) -> "Spans | None":
        """No fault in tracing may stop a hub, and each is told once."""
        try:
            from toolhub.runtime.tracing.spans import Spans, programs_provider

            if provider := programs_provider():
                return Spans(provider)
            if not self._should_export:
                return None
            variables.check_exporters()
            from toolhub.runtime.tracing.exporting import ExportingProvider

            self._own = ExportingProvider()
            return Spans(self._own)
        except ImportError:
            cause = "They need an extra. In Toolhub's clone, run: pip install '.[otel]'"
        except SetupFailedError as error:
            cause = error.message
        except Exception as error:
            cause = f"OpenTelemetry refuses the OTEL_ variables: {error}"
        self._is_forbidden = True
        logger.warning("No traces are sent. %s", cause)
        return None
