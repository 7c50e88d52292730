"""Calls for each second that the revision lock is held: what no number of nodes can pass."""

import asyncio
import json
import time

from django.db import transaction

import toolhub

hub = toolhub.open()
from toolhub.store.transaction import Transaction  # noqa: E402 - it needs Django set up

held = []
take_lock = Transaction.__init__


def take_lock_and_time_it(self, *arguments):
    take_lock(self, *arguments)
    start = time.perf_counter()
    transaction.on_commit(lambda: held.append(time.perf_counter() - start))


async def repeat(text: str) -> str:
    """Give the text back."""
    return text


async def ceiling(callers, rounds):
    held.clear()
    for _ in range(rounds):
        texts = [str(number) for number in range(callers)]
        assert await asyncio.gather(*(hub.tools.execute("repeat", {"text": text}) for text in texts)) == texts
    return callers * rounds / sum(held)


hub.tools.register(repeat)
Transaction.__init__ = take_lock_and_time_it
print(json.dumps({callers: asyncio.run(ceiling(callers, 150)) for callers in (1, 16, 64)}))
