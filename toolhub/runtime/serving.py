"""What a server does beyond a script: load plugins and upstreams, notify, and run approved calls."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from toolhub.core.errors import UnavailableError
from toolhub.core.history.status import Status
from toolhub.core.text.lists import listed
from toolhub.runtime.hub import Hub
from toolhub.runtime.notifications import service as notifications
from toolhub.runtime.plugins import service as plugins
from toolhub.runtime.shutdown import end_with_parent, hearing_shutdown
from toolhub.runtime.upstreams import service as upstreams
from toolhub.store.models import Call

logger = logging.getLogger(__name__)
DRAIN_SECONDS = 30


@asynccontextmanager
async def serving(hub: Hub) -> AsyncIterator[None]:
    end_with_parent()
    hub.adopt_loop(asyncio.get_running_loop())
    await asyncio.to_thread(hub.membership.start_serving)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(plugins.serve(hub))
        await asyncio.to_thread(hub.traces.start_serving)  # after the plugins, which may bring a provider
        await stack.enter_async_context(upstreams.serve(hub))
        await stack.enter_async_context(notifications.serve(hub.database))
        # Only now, or an approved call would be refused because its tool is still loading.
        hub.calls.claims.enabled = True
        await asyncio.to_thread(hub.tidy)
        try:
            with hearing_shutdown(lambda: _begin_stopping(hub)):
                yield
        finally:
            await hub.calls.drain(DRAIN_SECONDS)


def _begin_stopping(hub: Hub) -> None:
    hub.calls.stop_admitting()
    if active := hub.calls.active.ids():
        asyncio.get_running_loop().run_in_executor(None, _log_running, hub, active)


def _log_running(hub: Hub, active: set[str]) -> None:
    running = Call.objects.filter(id__in=active, status=Status.RUNNING)
    with suppress(UnavailableError):
        if calls := hub.read(lambda: [f"{tool} ({id})" for tool, id in running.values_list("tool", "id")]):
            logger.info("Stopping. Waiting for running calls to end: %s.", listed(calls, 10))
