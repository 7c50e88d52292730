"""The calls that this process is carrying, each in a task of its own."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection

from toolhub.core.errors import UnavailableError
from toolhub.core.tools.tool import Tool
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.logs import current_call

logger = logging.getLogger(__name__)


class ActiveCalls:
    def __init__(self, abandon: Callable[[str], None]) -> None:
        self._abandon = abandon
        self._attempts: dict[str, Attempt | None] = {}  # None while an approved call is being looked up
        self._tasks: set[asyncio.Task[None]] = set()

    def __contains__(self, call_id: str) -> bool:
        return call_id in self._attempts

    def ids(self) -> set[str]:
        return set(self._attempts.copy())

    def note(self, attempt: Attempt) -> None:
        self._attempts[attempt.call.id] = attempt

    def carry(
        self,
        call_id: str,
        work: Callable[[], Awaitable[None]],
        admitted: "asyncio.Future[None] | None" = None,
    ) -> "asyncio.Task[None]":
        """Start `work`. What it raises before `admitted` is done goes to whoever awaits that."""

        async def carry() -> None:
            current_call.set(call_id)
            try:
                await work()
            except asyncio.CancelledError:
                if self._attempts[call_id]:
                    self._abandon(call_id)
                raise
            except Exception as error:
                if admitted and not admitted.done():
                    admitted.set_exception(error)
                elif not isinstance(error, UnavailableError):
                    logger.exception("The call could not be carried to its end.")
            finally:
                del self._attempts[call_id]

        self._attempts.setdefault(call_id, None)
        task = asyncio.create_task(carry())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def drained(self, tools: Collection[Tool]) -> None:
        """Wait until no call is running on these very Tool objects."""
        wanted = {id(tool) for tool in tools}
        while any(each and id(each.code_in_use) in wanted for each in self._attempts.copy().values()):
            await asyncio.sleep(0.02)

    async def finish(self, seconds: float) -> None:
        """Give this loop's calls time to end, then cancel the rest."""
        loop = asyncio.get_running_loop()
        if tasks := [task for task in self._tasks.copy() if task.get_loop() is loop]:
            _, unfinished = await asyncio.wait(tasks, timeout=seconds)
            for task in unfinished:
                task.cancel()
