import json
import subprocess
from pathlib import Path

import pytest

from tests.mcp.shop import ODD
from tests.support.node import node, npm_package

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("sdk", "version", "negotiation", "revision"),
    [
        ("@modelcontextprotocol/sdk", "1.32.3", "legacy", "2025-11-25"),
        ("@modelcontextprotocol/client", "2.6.0", "legacy", "2025-11-25"),
        ("@modelcontextprotocol/client", "2.6.0", "auto", "2026-07-28"),
    ],
)
def test_the_typescript_client_lists_calls_hears_changes_and_outlasts_the_hold(
    shop, order, sdk, version, negotiation, revision
):
    odd = {name: arguments for name, (_, arguments) in ODD.items()}
    given = {"url": shop.url, "key": shop.client(hold_seconds=0.05).key, "admin": shop.admin.key}
    given |= {"order": order.name, "odd": odd, "sdk": sdk, "negotiation": negotiation}
    script = Path(__file__).with_name("typescript_client.mjs").read_text()
    done = subprocess.run(
        [node(), "--input-type=module", "--eval", script, json.dumps(given)],
        cwd=npm_package(sdk, version),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["revision"], seen["tools"][0], seen["odd"]) == (revision, "refund", odd)
    assert set(odd) < set(seen["tools"])
    assert (seen["lamp"], seen["held"]) == ([False, True], "pending")
    assert seen["retried"] == seen["waited"] == {"refunded": 10}
    assert (len(order.calls()), order.runs()) == (1, 1)
