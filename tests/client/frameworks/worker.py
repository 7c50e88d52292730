"""What the three frameworks' programs share. It runs in their environments, on Python 3.10 too.

Each line of input asks for one run of an agent whose model follows a script. The answer has the tools
that the model was `offered` at each turn, and what it `read` of each call. A request with an
`example` runs that source instead, with the same model and tools.
"""

import json
import os
import sys
import time
import traceback
from pathlib import Path
from threading import Lock, Thread

from toolhub_client import Client


class Job:
    def __init__(self, request):
        self.request = request
        self.hub = Client(request["url"], request["key"], retry_seconds=request.get("retry_seconds", 30))
        self.conversation = request.get("conversation", request["app"])
        self.variant = request.get("variant")
        self.offered = []
        self.read = []
        self._turns = list(request["turns"])

    def next_turn(self, offered, read):
        """The model's next calls, as (name, arguments). With none, it ends the run."""
        self.offered.append(sorted(offered))
        self.read = [str(each) for each in read]
        return self._turns.pop(0) if self._turns else []

    def note(self, **arguments):
        with open(f"{self.request['app']}.ran", "a") as log:
            log.write(json.dumps(arguments) + "\n")

    def refund(self, order, amount, notify):
        self.note(order=order, amount=amount, notify=notify)
        while order.endswith("running") and not Path("release").exists():
            time.sleep(0.02)
        if order == "broken":
            raise RuntimeError("The till is jammed.")
        return f"Refunded {amount!r} on {order}, as number {os.urandom(4).hex()}."


def serve(run, model_for, tools_for):
    lock = Lock()

    def answer(request):
        job = Job(request)
        try:
            if source := request.get("example"):
                more = exec(source, {"hub": job.hub, "model": model_for(job), "tools": tools_for(job)})
            else:
                with job.hub.run(None, **request.get("asked", {})):
                    more = run(job)
            reply = {"more": more, "offered": job.offered, "read": job.read}
        except Exception:
            reply = {"error": traceback.format_exc()}
        with lock:
            print(json.dumps(reply | {"number": request["number"]}), flush=True)

    for line in sys.stdin:
        Thread(target=answer, args=[json.loads(line)], daemon=True).start()
