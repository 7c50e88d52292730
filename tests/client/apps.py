"""An app on a real hub, as its operator sees it."""

import itertools
from concurrent.futures import Future
from threading import Thread

from tests.support.waiting import wait_until

_numbers = itertools.count(1)


class App:
    def __init__(self, server):
        self.server = server
        self.name = f"app{next(_numbers)}"
        self.key = self.api("POST", "/keys", name=self.name, role="agent", app=self.name)["key"]

    def api(self, method, path, /, **body):
        reply = self.server.admin.request(method, f"/api/v1{path}", json=body or None)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def tool(self, name):
        return self.api("GET", f"/tools/{self.name}__{name}")

    def switch(self, name, enabled):
        self.api("PATCH", f"/tools/{self.name}__{name}", enabled=enabled)

    def rule(self, effect, test=None, **more):
        return self.api("POST", "/rules", effect=effect, caller=self.name, test=test or "true", **more)

    def calls(self, status=None):
        """Oldest first."""
        found = self.api("GET", f"/calls?caller={self.name}&limit=1000")["items"]
        return [call for call in reversed(found) if status in (None, call["status"])]

    def statuses(self):
        return [call["status"] for call in self.calls()]

    def card(self):
        (call,) = wait_until(lambda: self.calls("pending"), 90)
        return call

    def decide(self, decision, call=None, **body):
        return self.api("POST", f"/calls/{(call or self.card())['id']}/{decision}", **body)


def started(function, /, *args, **kwargs):
    """A call in a thread that cannot hang the suite, if a test fails while it waits."""
    future = Future()

    def run():
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
