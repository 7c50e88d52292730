"""A scripted agent that works in the demo's shop, through the REST API as any agent would."""

import itertools
import random
import threading
from contextlib import suppress
from typing import Any

import httpx2

_PAUSE_SECONDS = 1.0
_MOST_PENDING = 2
_TURNS_OF_A_RUN = 16  # long enough for someone to open the run, and stop it
_ASKED = "Place the orders on our shops' list, and sort out their complaints."
_COMPLAINTS = ("Arrived broken", "The wrong item was sent", "The parcel was lost", "Charged twice")


class ScriptedAgent(threading.Thread):
    def __init__(self, url: str, key: str) -> None:
        super().__init__(name="toolhub-demo-agent", daemon=True)
        headers = {"Authorization": f"Bearer {key}"}
        self._http = httpx2.Client(base_url=f"{url}/api/v1", headers=headers, timeout=30, trust_env=False)
        self._stopped = threading.Event()
        self._run: dict[str, Any] = {}

    def stop(self) -> None:
        self._stopped.set()

    def run(self) -> None:
        with self._http:
            for turn in itertools.count():
                if turn % _TURNS_OF_A_RUN == 0:
                    self._run = {
                        "run_id": f"list-{random.randrange(10_000, 100_000)}",
                        "user": f"customer-{random.randrange(1, 10)}",
                        "context": {"input": _ASKED},
                    }
                with suppress(httpx2.HTTPError):  # the server is starting or stopping
                    self._take_turn(turn)
                if self._stopped.wait(_PAUSE_SECONDS):
                    return

    def _take_turn(self, turn: int) -> None:
        asks = turn % 8 == 0 and self._pending() < _MOST_PENDING
        wanted = "kettle" if asks else random.choice(("tea", "tea", "cups", "pot"))
        if not (products := self._call("product_search", text=wanted)):
            return
        product = random.choice(products)
        if product["stock"] < 5:
            self._call("product_restock", sku=product["sku"], quantity=40)
        if not (order := self._call("order_place", sku=product["sku"], quantity=random.randint(1, 3))):
            return
        self._call("shipping_quote", order=order["id"])
        if asks or turn % 5 == 0:
            self._call("order_lookup", order=order["id"])
            amount = order["total"] if asks else min(order["total"], 10)
            self._call("order_refund", order=order["id"], amount=amount, reason=random.choice(_COMPLAINTS))
        if asks and turn % 16 == 0:
            self._call("product_reprice", sku=product["sku"], price=random.randint(110, 160))

    def _pending(self) -> int:
        return len(self._http.get("/calls", params={"status": "pending"}).raise_for_status().json()["items"])

    def _call(self, tool: str, **arguments: object) -> Any:
        """The result, or None when the call was refused, failed, or waits for a decision."""
        request = {"tool": tool, "arguments": arguments, "wait": 1, **self._run}
        call = self._http.post("/calls", json=request).json()
        return call["result"] if call["status"] == "succeeded" else None
