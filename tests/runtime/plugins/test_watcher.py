"""The thread that keeps a server's plugins in step loses no request, whenever it comes."""

import threading

from tests.support.waiting import wait_until
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.plugins import controls
from toolhub.runtime.plugins.service import Watcher, loader_of
from toolhub.store.writes import plugins as writes


class LateEvent(threading.Event):
    """An event that is set just too late: after a wait for it has run out, and before that wait returns."""

    def __init__(self):
        super().__init__()
        self.setters = []

    def wait(self, timeout=None):
        in_time = super().wait(timeout)
        if not in_time and self.setters:
            self.setters.pop()()
            wait_until(self.is_set)
        return in_time


def test_a_request_that_comes_as_a_poll_ends_is_carried_out(hub, save, shop_source, notes):
    save("plugins/shop.py", shop_source())
    controls.current_plugins(hub)
    watcher = Watcher(loader_of(hub))
    watcher._asked = asked = LateEvent()
    hub.feed.subscribe(watcher.hear)
    thread = threading.Thread(target=watcher.run)
    save("plugins/shop.py", shop_source("two"))
    thread.start()
    try:
        # The first look acts whether asked or not, so the request must come after it.
        wait_until(lambda: "cleanup one" in notes())
        asked.setters.append(lambda: hub.commit(SYSTEM, lambda tx: writes.unload(tx, "shop")))
        wait_until(lambda: "cleanup two" in notes())
    finally:
        watcher.stop()
        thread.join()
    assert notes() == ["init one", "init two", "cleanup one", "cleanup two"]
