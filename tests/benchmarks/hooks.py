"""What a coding agent waits for around each tool: the whole command, from its shell's start to its exit."""

import json
import os
import statistics
import subprocess
import time

from tests.benchmarks.measuring import report
from tests.hooks.events import shell
from tests.hooks.settings import hooks_of

USES = 300
TARGET_MS = 30


def command(servers):
    """Under the starter policy, whose rules read each shell line."""
    server = servers()
    server.admin.post("/api/v1/state", content=server.cli("hook", "policy").stdout).raise_for_status()
    env = {"PATH": os.environ["PATH"], "TOOLHUB_KEY": server.client(app="coding").key}
    before, after = hooks_of("claude-code", server.url)

    def timed(hook, event):
        words, start = ["/bin/sh", "-c", hook["command"]], time.perf_counter()
        done = subprocess.run(words, input=json.dumps(event), env=env, capture_output=True, text=True)
        took = 1000 * (time.perf_counter() - start)
        assert done.stdout == "{}", done
        return took

    uses = (shell("claude-code", f"git log -{number}") for number in range(USES))
    times = [(timed(before, use.before), timed(after, use.after("A commit."))) for use in uses]
    assert len(server.admin.get("/api/v1/calls?status=succeeded&limit=1000").json()["items"]) == USES
    for when, column in zip(("before", "after"), zip(*times, strict=True), strict=True):
        median = statistics.median(column)
        figure = f"{median:.1f} ms at the median"
        report(
            f"the whole hook command, {when} a tool", figure, f"within {TARGET_MS} ms", median <= TARGET_MS
        )
