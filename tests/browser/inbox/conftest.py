from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import desk


@pytest.fixture(scope="module")
def server(module_servers):
    return module_servers({"desk.py": desk.SOURCE})


class Agent:
    """A new key's calls over REST."""

    def __init__(self, server, pool):
        self.client = server.client()
        self._pool = pool

    def post(self, tool, arguments, **fields):
        return self.client.post("/api/v1/calls", json={"tool": tool, "arguments": arguments} | fields)

    def start(self, tool, arguments):
        """The call's id, without waiting for its end."""
        return self.post(tool, arguments, wait=0).json()["id"]

    def waiting(self, tool, arguments):
        """A future for the answer to one request, which stays open."""
        return self._pool.submit(lambda: self.post(tool, arguments, wait=50).json())

    def get(self, call_id, wait=30):
        return self.client.get(f"/api/v1/calls/{call_id}", params={"wait": wait}).json()


@pytest.fixture
def agent(server):
    with ThreadPoolExecutor() as pool:
        yield Agent(server, pool)
        for call in server.admin.get("/api/v1/calls?status=pending").json()["items"]:
            server.admin.post(f"/api/v1/calls/{call['id']}/cancel")
