"""An SDK server's application over HTTP, on a thread."""

import threading
from contextlib import contextmanager

import uvicorn

from tests.support.waiting import wait_until


@contextmanager
def serving(app, port):
    config = uvicorn.Config(
        app, port=port, log_config=None, ws="none", loop="asyncio", timeout_graceful_shutdown=0
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(30)
