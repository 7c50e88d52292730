"""`make bench` runs all but the peer. `make bench ARGS="rest pages"` runs some."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import (
    client,
    doors,
    embedded,
    floods,
    footprint,
    hooks,
    large_inputs,
    oauth,
    pages,
    peer,
    policy,
    runs,
    scaling,
    search,
    suggestions,
    tracing,
)
from tests.support.servers import Servers

BENCHMARKS = {
    "mcp": doors.mcp,
    "rest": doors.rest,
    "embedded": embedded.execute,
    "selection": embedded.selection,
    "approval": doors.approval,
    "client": client.client,
    "hook": hooks.command,
    "tracing": tracing.tracing,
    "oauth": oauth.oauth,
    "scaling": scaling.cost_per_call,
    "rules": policy.rules,
    "redaction": policy.redaction,
    "ceiling": scaling.ceiling,
    "footprint": footprint.footprint,
    "floods": floods.floods,
    "search": search.search,
    "pages": pages.pages,
    "overview": pages.busy_day,
    "runs": runs.pages,
    "recording": runs.recording,
    "large": large_inputs.large_inputs,
    "suggestions": suggestions.suggestions,
    "peer": peer.gateways,
}

chosen = sys.argv[1:] or [name for name in BENCHMARKS if name != "peer"]
if unknown := set(chosen) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark {min(unknown)!r}. There are: {', '.join(BENCHMARKS)}.")
print(f"Python {platform.python_version()}, {os.cpu_count()} cores, shared with the load generator")
for name in chosen:
    with tempfile.TemporaryDirectory(prefix="toolhub-bench-") as root, Servers(Path(root)) as servers:
        BENCHMARKS[name](servers)
