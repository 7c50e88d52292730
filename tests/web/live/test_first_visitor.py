"""With several workers, one may get a page's socket before it has served any page."""

import asyncio
import json

import pytest

from tests.support.live import logged_in, open_socket


@pytest.mark.slow
def test_a_process_that_has_served_no_page_renders_every_region(server):
    async def regions(client, page):
        async with open_socket(client, page) as socket:
            found = {}
            while len(found) < page.text.count('data-live="'):
                found = json.loads(await socket.recv()) | found
            return "".join(found.values())

    with logged_in(server) as client:
        page = client.get("/tools/")
        server.kill()
        server.start()
        html = asyncio.run(regions(client, page))
    assert "could not be updated" not in html
    assert "file_read" in html
