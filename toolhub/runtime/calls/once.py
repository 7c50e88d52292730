"""A running tool's `idempotency_store`: steps that must not happen twice."""

import asyncio
import inspect
import json
from collections.abc import Callable
from typing import Any

from toolhub.core import errors
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.tools.results import to_json
from toolhub.runtime.database import Database
from toolhub.store.models import Call
from toolhub.store.writer import Job
from toolhub.store.writes import once

# After any other error the step may be tried again, as a failed call may.
_MAY_HAVE_TAKEN_EFFECT = (errors.InterruptedError, errors.TimedOutError, TimeoutError)


class OnceStore:
    def __init__(self, database: Database, call: Call) -> None:
        self._database = database
        self._call = call

    async def once(self, key: str, function: Callable[[], Any]) -> Any:
        if not callable(function):
            raise TypeError(f"once() takes a function to call, such as lambda: step(), not {function!r}")
        vault, call = self._database.vault, self._call
        key_hash = vault.keyed_hash(json.dumps(["once", call.tool, call.caller_id, str(key)]).encode())
        if sealed := await self._claim(key, key_hash):
            return vault.unseal(sealed)
        value = await self._run(key_hash, function)
        result = vault.seal(value)
        await self._database.commit_with_retry(Job(lambda tx: once.finish(tx, key_hash, result)))
        return value

    async def _claim(self, key: str, key_hash: str) -> str | None:
        """The sealed result of an earlier run, or None once the key is this call's."""
        call_id, pause = self._call.id, 0.01
        while earlier := await self._database.acommit(SYSTEM, lambda tx: once.claim(tx, key_hash, call_id)):
            if earlier.record.finished:
                return earlier.record.result
            if not earlier.still_running:
                raise errors.InterruptedError(
                    f"The step {key!r} was started by call {earlier.record.call_id}, which never "
                    "finished it. It may or may not have taken effect."
                )
            await asyncio.sleep(pause := min(pause * 2, 0.5))
        return None

    async def _run(self, key_hash: str, function: Callable[[], Any]) -> Any:
        try:
            value = function()
            return to_json(await value if inspect.isawaitable(value) else value)
        except (*_MAY_HAVE_TAKEN_EFFECT, asyncio.CancelledError):
            self._database.writer.send_if_open(lambda tx: once.abandon(tx, key_hash))
            raise
        except Exception:
            await self._database.commit_with_retry(Job(lambda tx: once.release(tx, key_hash)))
            raise
