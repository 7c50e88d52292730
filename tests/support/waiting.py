import asyncio
import time


def wait_until(probe, seconds=30):
    """Ask `probe` until it gives something truthy, and give that."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"Still {value!r} after {seconds} s."
        time.sleep(0.02)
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
