"""Running a tool's function under its time limit, and saying how it ended."""

import asyncio
import inspect
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any, NamedTuple

from toolhub.core import errors, limits
from toolhub.core.history.status import Status
from toolhub.core.policy.catalog import Catalog
from toolhub.core.tools.context import ToolContext
from toolhub.core.values.jsonvalues import is_large
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.calls.clock import Clock
from toolhub.runtime.calls.endings import Endings
from toolhub.runtime.calls.redaction import Redaction
from toolhub.runtime.calls.running import RunningCall
from toolhub.runtime.database import Database
from toolhub.runtime.logs import current_call, current_secrets
from toolhub.runtime.threads import DaemonPool, HomeLoop
from toolhub.store.writes.outcomes import Outcome, note_late


class Ending(NamedTuple):
    value: Any = None
    error: BaseException | None = None


def _drained(value: Any) -> Any:
    """An iterator can be read once, but both the record and the caller need its items."""
    return list(value) if isinstance(value, Iterator) and not inspect.isawaitable(value) else value


class Runner:
    """Where one hub's tools run."""

    def __init__(
        self, database: Database, home: HomeLoop, make_context: Callable[[Attempt, RunningCall], ToolContext]
    ) -> None:
        self.database = database
        self.home = home
        self.make_context = make_context
        self._threads: dict[str, DaemonPool] = {}

    def threads_for(self, tool: str) -> DaemonPool:
        """Each tool has its own, so that one that hangs starves no other."""
        return self._threads.get(tool) or self._threads.setdefault(
            tool, DaemonPool(f"toolhub-tool-{tool}", limits.THREADS_PER_TOOL)
        )

    def close(self) -> None:
        for pool in self._threads.values():
            pool.close()


class Execution:
    def __init__(self, runner: Runner, attempt: Attempt) -> None:
        assert attempt.loaded
        self.runner = runner
        self.attempt = attempt
        self.loaded = attempt.loaded
        self.call = attempt.call
        self.settings = attempt.tool.settings
        self.ending: Ending | None = None  # it stays so if the time runs out
        self.is_redacted = False
        clock = Clock(self.settings.timeout)
        self.running = RunningCall(self.call, self.settings, attempt.secrets, clock, attempt.request.parent)

    async def outcome(self, catalog: Catalog) -> Outcome:
        """Once it has run."""
        endings, ending = self._endings(catalog), self.ending
        if ending is None:
            limit = f"{self.settings.timeout:g} s"
            message = f"The tool did not finish within {limit}. It may or may not have taken effect."
            outcome = endings.failed(message, Status.TIMED_OUT, errors.TimedOutError.code)
        elif self.attempt.is_large or is_large([ending.value, ending.error and ending.error.args]):
            outcome = await asyncio.to_thread(_outcome, endings, ending)
        else:
            outcome = _outcome(endings, ending)
        self.is_redacted = endings.redaction.has_changed_anything
        outcome.is_probe = self.attempt.is_probe
        outcome.has_children = self.running.has_children
        return outcome

    async def run(self) -> None:
        here = asyncio.get_running_loop()
        home = self.runner.home.loop if self.loaded.provider else here
        work: asyncio.Future[Ending]
        if home is here:
            work = here.create_task(self._invoke())
        else:
            work = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._invoke(), home))
        try:
            await asyncio.sleep(0)  # a tool that waits for nothing has ended by then, and needs no timer
            while not work.done() and (left := self.running.clock.remaining()) > 0:
                await asyncio.wait((work,), timeout=left)
        except asyncio.CancelledError:
            work.cancel()
            raise
        finally:
            self.running.over = True
        if work.done() and not work.cancelled():
            self.ending = work.result()
        else:
            work.cancel()

    async def _invoke(self) -> Ending:
        current_call.set(self.call.id)
        current_secrets.set(self.attempt.secrets)
        if self.call.trace:
            from toolhub.runtime.tracing.contexts import enter

            enter(self.call.trace)
        try:
            value, error = self._call() if self.loaded.tool.is_async else await self._call_on_thread()
            ending = Ending(_drained(await value) if inspect.isawaitable(value) else value, error)
        except GeneratorExit:
            raise
        except BaseException as raised:  # a tool's `sys.exit` must not stop the loop
            ending = Ending(error=raised)
        if self.running.over:
            self._note_late(ending)
        return ending

    def _call(self) -> Ending:
        try:
            context = self.runner.make_context(self.attempt, self.running)
            return Ending(_drained(self.loaded.tool.invoke(self.attempt.arguments, context)))
        except BaseException as error:
            return Ending(error=error)

    async def _call_on_thread(self) -> Ending:
        variables = copy_context()
        running = self.runner.threads_for(self.call.tool).submit(lambda: variables.run(self._call))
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
            outcome = _outcome(self._endings(self.runner.database.catalog), ending)
            self.runner.database.writer.send_if_open(lambda tx: note_late(tx, outcome))

    def _endings(self, catalog: Catalog) -> Endings:
        redaction = Redaction(catalog, self.call, self.settings.namespace)
        return Endings(self.call, self.settings, self.attempt.secrets, redaction)


def _outcome(endings: Endings, ending: Ending) -> Outcome:
    return endings.returned(ending.value) if ending.error is None else endings.raised(ending.error)
