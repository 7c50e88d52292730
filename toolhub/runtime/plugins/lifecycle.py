"""Starting and stopping one version of a plugin, on the hub's loop."""

import asyncio
import logging
from concurrent.futures import Future, wait

from toolhub.runtime.calls.active import ActiveCalls
from toolhub.runtime.plugins import guarded
from toolhub.runtime.plugins.sources import Code
from toolhub.runtime.threads import HomeLoop

logger = logging.getLogger(__name__)


class Lifecycle:
    def __init__(self, home: HomeLoop, active: ActiveCalls) -> None:
        self._home = home
        self._active = active
        self._stopping: dict[Future[None], Code] = {}
        self._closing = False

    def start(self, code: Code, file: str) -> None:
        # An installed or registered plugin is the same object each time: its hooks must not overlap.
        wait([each for each, old in self._stopping.copy().items() if old.plugin is code.plugin])
        for hook in code.plugin.init_hooks:
            running = asyncio.run_coroutine_threadsafe(
                guarded.run_hook(hook, "on_init", file), self._home.loop
            )
            if fault := running.result():
                raise guarded.PluginFault(fault)

    def stop(self, code: Code, file: str) -> Future[None]:
        """Clean up once the calls that are running on this code have ended."""
        stopping = asyncio.run_coroutine_threadsafe(self._stop(code, file), self._home.loop)
        self._stopping[stopping] = code
        stopping.add_done_callback(self._stopping.pop)
        return stopping

    def wait_for_idle(self) -> None:
        """Wait for the clean-ups that no running call holds up."""
        for stopping, code in self._stopping.copy().items():
            asked = asyncio.run_coroutine_threadsafe(self._is_idle(code), self._home.loop)
            if asked.result():
                wait([stopping])

    def close(self) -> None:
        self._closing = True
        stopping = self._stopping.copy()
        hooks = max((len(code.plugin.cleanup_hooks) for code in stopping.values()), default=0)
        wait(stopping, hooks * guarded.HOOK_SECONDS + 1)

    async def _is_idle(self, code: Code) -> bool:
        drained = asyncio.create_task(self._active.drained(code.plugin.tools))
        await asyncio.wait([drained], timeout=0.1)
        return not drained.cancel()

    async def _stop(self, code: Code, file: str) -> None:
        while not (await self._is_idle(code) or self._closing):
            pass
        for hook in reversed(code.plugin.cleanup_hooks):
            if fault := await guarded.run_hook(hook, "on_cleanup", file):
                logger.warning("Plugin %s did not clean up. %s", code.plugin.name, fault)
        code.forget()
