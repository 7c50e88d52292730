"""Seeded callers and an approver that keep nodes busy, and the audit of all that they were told."""

import itertools
import random
import threading
from collections import Counter
from contextlib import suppress

import httpx2

from tests.faults.helpers import all_calls, call, witnessed
from tests.support.waiting import wait_until

OPEN = ("pending", "approved", "running")


class Load:
    def __init__(self, nodes, callers=6):
        self._nodes = nodes
        self._agents = [node.client_for(key) for key in [nodes[0].client().key] for node in nodes]
        self._admins = [node.client_for(nodes[0].admin.key) for node in nodes]
        self.told = []  # each call as a reply showed it
        self.approved = set()
        self.denied = set()
        self.surprises = []
        self._stopped = threading.Event()
        jobs = [self._keep_calling] * callers + [self._keep_deciding]
        self._threads = [threading.Thread(target=job, args=[seed]) for seed, job in enumerate(jobs)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *raised):
        self._stopped.set()
        for thread in self._threads:
            thread.join()

    def let_run(self, calls=20):
        target = len(self.told) + calls
        wait_until(lambda: len(self.told) >= target, 90)

    def _keep_calling(self, seed):
        chance = random.Random(seed)
        for number in itertools.count():
            tool = chance.choices(["mark", "guarded", "flaky", "hanging"], [20, 8, 8, 1])[0]
            arguments = (
                {"until": "never"} if tool == "hanging" else {"seconds": chance.choice([0, 0.01, 0.1])}
            )
            arguments["fail"] = tool == "flaky" and chance.random() < 0.5
            tag = f"{seed}-{number}"
            # As a careful client does: send again, with the same key, until some node answers.
            while not self._try(chance.choice(self._agents), tool, tag, arguments):
                if self._stopped.wait(0.05):
                    return
            if self._stopped.is_set():
                return

    def _try(self, agent, tool, tag, arguments):
        try:
            reply = call(agent, tool, tag, wait=1, key=tag, **arguments)
        except httpx2.TransportError:
            return False
        if reply.is_success:
            self.told.append(reply.json())
        elif reply.json()["code"] not in ("unavailable", "breaker_open"):
            self.surprises.append(reply.text)
        return reply.is_success or reply.json()["code"] != "unavailable"

    def _keep_deciding(self, seed):
        chance = random.Random(seed)
        while not self._stopped.wait(0.05):
            with suppress(httpx2.TransportError):
                admin = chance.choice(self._admins)
                for waiting in admin.get("/api/v1/calls?status=pending").json().get("items", ()):
                    verb, decided = (
                        ("approve", self.approved) if chance.random() < 0.8 else ("deny", self.denied)
                    )
                    if admin.post(f"/api/v1/calls/{waiting['id']}/{verb}").status_code == 200:
                        decided.add(waiting["id"])

    def audit(self):
        """Check the promises, once every node is up again. Gives the count of calls by status."""
        admin = self._admins[0]
        wait_until(
            lambda: not any(admin.get(f"/api/v1/calls?status={s}").json()["items"] for s in OPEN[1:]), 90
        )
        stored = {each["id"]: each for each in all_calls(admin)}
        runs = witnessed(self._nodes[0])
        ran = {call_id for call_id, _ in runs}
        assert self.surprises == []
        for told in self.told:
            assert told["id"] in stored, "An acknowledged call was lost."
            if told["status"] not in OPEN:
                assert [told[f] for f in ("status", "result")] == [
                    stored[told["id"]][f] for f in ("status", "result")
                ]
        assert len(ran) == len(runs), "A call ran twice."
        assert all(stored[call_id]["arguments"]["tag"] == tag for call_id, tag in runs), "A run has no row."
        # After a failure, and only then, a key may make a new call.
        effects = Counter(tag for call_id, tag in runs if stored[call_id]["status"] != "failed")
        assert max(effects.values()) == 1, "A retry with a key ran again."
        assert all(each["id"] in ran for each in stored.values() if each["status"] == "succeeded")
        assert all(stored[each]["status"] in ("succeeded", "interrupted") for each in self.approved)
        assert all(stored[each]["status"] == "denied" for each in self.denied)
        assert all(stored[each]["started_at"] for each in ran), "A call ran that was never admitted."
        wait_until(self._breaker_closes)
        return Counter(each["status"] for each in stored.values())

    def _breaker_closes(self):
        call(self._agents[0], "flaky", "probe")
        return self._admins[0].get("/api/v1/tools/flaky").json()["breaker_state"] == "closed"
