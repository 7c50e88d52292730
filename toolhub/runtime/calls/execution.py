"""Running a tool's function under its time limit, and saying how it ended."""

import asyncio
import inspect
import logging
import traceback
from collections.abc import Iterator
from concurrent.futures import Future
from contextvars import copy_context
from typing import TYPE_CHECKING, Any, NamedTuple

from toolhub.core import errors
from toolhub.core.history.status import Status
from toolhub.core.tools.results import ToolResult, own_error, stored_result, to_json
from toolhub.core.values.jsonvalues import is_large, shorten, storable
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.calls.clock import Clock
from toolhub.runtime.calls.context import CallContext
from toolhub.runtime.logs import current_call, current_secrets
from toolhub.store.writes.outcomes import Outcome, note_late

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub

logger = logging.getLogger(__name__)

# Raised inside a tool, these say that something else said no, not that the tool is unwell.
_NOT_THE_TOOLS_FAULT = (errors.RefusalError, errors.DeniedError, errors.ExpiredError, errors.CancelledError)


class Ending(NamedTuple):
    value: Any = None
    error: BaseException | None = None


def _drained(value: Any) -> Any:
    """An iterator can be read once, but both the record and the caller need its items."""
    return list(value) if isinstance(value, Iterator) and not inspect.isawaitable(value) else value


class Execution:
    def __init__(self, hub: "Hub", attempt: Attempt, *, is_probe: bool) -> None:
        self.hub, self.attempt, self.call = hub, attempt, attempt.call
        self.settings = attempt.tool.settings
        self.clock = Clock(self.settings.timeout)
        self.depth: int = attempt.request.parent.depth + 1 if attempt.request.parent else 0
        self.has_children = False
        self.ending = Ending()
        self.over = False
        self._is_probe = is_probe

    async def run(self) -> Outcome:
        here = asyncio.get_running_loop()
        home = self.hub.loop if self.attempt.held.provider else here
        work: asyncio.Future[Ending]
        if home is here:
            work = here.create_task(self._invoke())
        else:
            work = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._invoke(), home))
        try:
            while not work.done() and (left := self.clock.remaining()) > 0:
                await asyncio.wait((work,), timeout=left)
        except asyncio.CancelledError:
            work.cancel()
            raise
        finally:
            self.over = True
        if work.done() and not work.cancelled():
            self.ending = work.result()
            if self.attempt.is_large or is_large(self.ending.value):
                return await asyncio.to_thread(self._outcome, self.ending)
            return self._outcome(self.ending)
        work.cancel()
        limit = f"{self.settings.timeout:g} s"
        message = f"The tool did not finish within {limit}. It may or may not have taken effect."
        return self._failure(Status.TIMED_OUT, errors.TimedOutError.code, message, counts=True)

    async def _invoke(self) -> Ending:
        current_call.set(self.call.id)
        current_secrets.set(self.attempt.secrets)
        try:
            value, error = self._call() if self.attempt.held.tool.is_async else await self._call_on_thread()
            ending = Ending(_drained(await value) if inspect.isawaitable(value) else value, error)
        except GeneratorExit:
            raise
        except BaseException as raised:  # a tool's `sys.exit` must not stop the loop
            ending = Ending(error=raised)
        if self.over:
            self._note_late(ending)
        return ending

    def _call(self) -> Ending:
        try:
            return Ending(_drained(self.attempt.held.tool.invoke(self.attempt.arguments, CallContext(self))))
        except BaseException as error:
            return Ending(error=error)

    async def _call_on_thread(self) -> Ending:
        variables = copy_context()
        running = self.hub.calls.threads_for(self.call.tool).submit(lambda: variables.run(self._call))
        try:
            return await asyncio.wrap_future(running)
        except asyncio.CancelledError:
            running.cancel()  # if it is still queued, it never starts
            running.add_done_callback(self._thread_ended_late)
            raise

    def _thread_ended_late(self, running: Future[Ending]) -> None:
        if not running.cancelled():
            self._note_late(running.result())

    def _note_late(self, ending: Ending) -> None:
        if not isinstance(ending.error, asyncio.CancelledError):
            outcome = self._outcome(ending)
            self.hub.writer.send_if_open(lambda tx: note_late(tx, outcome))

    def _outcome(self, ending: Ending) -> Outcome:
        if ending.error is not None:
            return self._raised(ending.error)
        secrets, plain = self.attempt.secrets, to_json(ending.value)
        # An error may well quote a wrong password.
        is_error = isinstance(plain, dict) and (plain.get("error") or plain.get("isError"))
        value = secrets.scrub(plain) if is_error else secrets.scrub_result(plain)
        if rich := isinstance(ending.value, ToolResult) and isinstance(value, dict):
            value = ToolResult.from_json(value)
        message = own_error(value)
        if message is None:
            outcome = self._ended(Status.SUCCEEDED)
        else:
            counts = self.settings.breaker.count_error_results
            outcome = self._failure(Status.FAILED, errors.ToolFailedError.code, message, counts=counts)
        outcome.result = stored_result(value, rich=rich)
        return outcome

    def _raised(self, error: BaseException) -> Outcome:
        if isinstance(error, errors.InterruptedError):
            return self._failure(Status.INTERRUPTED, error.code, error.message, counts=True)
        if isinstance(error, _NOT_THE_TOOLS_FAULT):
            code = errors.ToolFailedError.code if isinstance(error, errors.RefusalError) else error.code
            return self._failure(Status.FAILED, code, error.message, counts=False)
        report = traceback.TracebackException.from_exception(error)
        del report.stack[:1]  # the frame that caught it
        message = f"{type(error).__name__}: {report}".removesuffix(": ")
        outcome = self._failure(Status.FAILED, errors.ToolFailedError.code, message, counts=True)
        outcome.traceback = shorten(self.attempt.secrets.scrub("".join(report.format())), 20_000)
        return outcome

    def _failure(self, status: Status, code: str, message: str, *, counts: bool) -> Outcome:
        outcome = self._ended(status)
        outcome.error_code, outcome.counts_as_failure = code, counts
        outcome.error_message = storable(shorten(self.attempt.secrets.scrub(message), 4000))
        if counts:
            logger.info("%s %s: %r", self.call.tool, status, outcome.error_message)
        return outcome

    def _ended(self, status: Status) -> Outcome:
        return Outcome(
            self.call, self.settings, status, is_probe=self._is_probe, has_children=self.has_children
        )
