import asyncio
import time


def wait_until(probe, seconds=30):
    """Ask `probe` until it gives something truthy, and give that."""
    start = time.monotonic()
    while not (value := probe()):
        waited = time.monotonic() - start
        assert waited < seconds, f"Still {value!r} after {seconds} s."
        time.sleep(0.02 if waited < 3 else 0.1)  # asking often through a long wait takes a fifth of a core
    return value


async def eventually(probe, seconds=30):
    """`wait_until` for a coroutine, which keeps its loop running. The probe may use the ORM."""
    return await asyncio.to_thread(wait_until, _closing(probe), seconds)


def _closing(probe):
    from django.db import connection

    def ask():
        try:
            return probe()
        finally:
            connection.close()

    return ask
