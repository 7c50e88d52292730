import sys
from pathlib import Path

import pytest

from tests.faults.helpers import WITNESS

# With a generated value, these would connect to a made-up address or import a made-up path.
REACHING_OUT = [
    "POST /api/v1/upstreams",
    "POST /api/v1/notifications",
    "POST /api/v1/plugin-paths",
    "POST /api/v1/plugins/{name}/reload",
]


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_no_generated_request_gets_a_server_error(start_server):
    server = start_server(WITNESS)
    server.cli("plugin", "unload", "builtin")  # no tool here can reach the network
    key = server.client("admin", hold_seconds=0, app="fuzzed").key
    server.client(name="spare")
    # The fuzzer reuses names that it has read, and must not revoke its own key.
    server.write(
        "schemathesis.toml",
        '[[operations]]\ninclude-path = "/api/v1/keys/{name}"\nparameters = { name = "spare" }',
    )
    document = server.admin.get("/api/v1/openapi.json")
    for operation in REACHING_OUT:
        method, path = operation.split()
        assert method.lower() in document.json()["paths"][path]
    server.write("openapi.json", document.text)
    left_out = [part for name in REACHING_OUT for part in ("--exclude-name", name)]
    options = "--checks not_a_server_error --phases coverage,fuzzing --max-examples 15 --seed 1 --no-color"
    report = server.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", server.url),
            *("--header", f"Authorization: Bearer {key}", *options.split(), *left_out),
        ],
        timeout=1100,
    )
    print(report.stdout)
    assert server.client_for(key).get("/api/v1/keys").is_success
    assert "Traceback" not in server.output
