"""The dashboard's login and its socket, without a browser."""

import json
import re
from contextlib import asynccontextmanager, contextmanager

import httpx2
from websockets.asyncio.client import connect

from tests.support.servers import PASSWORD


@contextmanager
def logged_in(server, url=None, verify=False):
    url = url or server.url
    with httpx2.Client(
        base_url=url, headers={"Origin": url}, timeout=60, trust_env=False, verify=verify
    ) as client:
        token = client.get("/login/").cookies["csrftoken"]
        form = {"username": server.user(), "password": PASSWORD, "csrfmiddlewaretoken": token}
        assert client.post("/login/", data=form).status_code == 302
        yield client


@asynccontextmanager
async def open_socket(client, page, **options):
    """A socket that watches the page's live regions, as the page's script would."""
    cookies = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
    origin = client.headers["Origin"]
    address = f"{origin.replace('http', 'ws', 1)}/live/"
    async with connect(
        address, origin=origin, additional_headers={"Cookie": cookies}, proxy=None, max_size=None, **options
    ) as socket:
        await socket.send(json.dumps(re.findall(r'data-live="([^"]+)"', page.text)))
        yield socket
