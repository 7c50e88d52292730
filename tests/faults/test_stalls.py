import asyncio
import socket

import pytest

from tests.faults.helpers import WITNESS, call
from tests.support.live import logged_in, open_socket
from toolhub.web.views.approvals.inbox import PAGE_CARDS

pytestmark = pytest.mark.slow


async def showing(page, words):
    while words not in await asyncio.wait_for(page.recv(), 30):
        pass


async def test_a_browser_that_stops_reading_holds_up_nobody_and_catches_up(start_server):
    server = start_server(WITNESS)
    agent, narrow = server.client(), socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
    narrow.connect(("127.0.0.1", server.port))
    with logged_in(server) as browser:
        inbox = browser.get("/approvals/")
        stalling = open_socket(browser, inbox, sock=narrow, compression=None, ping_interval=None)
        async with stalling as stalled, open_socket(browser, inbox) as healthy:
            stalled.transport.pause_reading()
            for number in range(PAGE_CARDS):
                call(agent, "guarded", f"card{number}-{'text ' * 8000}", wait=0)
                await showing(healthy, f"card{number}-")
                assert call(agent).json()["status"] == "succeeded"
            stalled.transport.resume_reading()
            await showing(stalled, f"card{PAGE_CARDS - 1}-")
