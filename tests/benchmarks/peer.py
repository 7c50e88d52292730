"""An upstream's echo through Toolhub, and through ContextForge. `CONTEXTFORGE` names its environment."""

import os
import sys
from pathlib import Path

from dotenv import dotenv_values

from tests.benchmarks.doors import bare
from tests.benchmarks.measuring import mcp_echo, medians, rate, report_ratio
from tests.support.waiting import wait_until

REVISION = "2025-11-25"
# Its fastest set-up that we know, with all that would reach outside switched off.
SETTINGS = {
    "ENVIRONMENT": "production",
    "CACHE_TYPE": "memory",
    "LOG_LEVEL": "ERROR",
    **dict.fromkeys(["USE_STATEFUL_SESSIONS", "SSRF_ALLOW_LOCALHOST"], "true"),
    **dict.fromkeys(
        ["RATE_LIMITING_ENABLED", "MCPGATEWAY_CATALOG_ENABLED", "MCPGATEWAY_A2A_ENABLED"], "false"
    ),
    **dict.fromkeys(["OTEL_ENABLE_OBSERVABILITY", "DCR_ENABLED", "OAUTH_DISCOVERY_ENABLED"], "false"),
}


def _start_gateway(servers, programs, upstream):
    gateway = servers(env=SETTINGS, start=False)
    gateway.run([programs / "python", "-m", "mcpgateway.scripts.init_secrets"])
    for file in gateway.folder.glob(".env*"):
        gateway.env |= dotenv_values(file)
    quiet = ["--log-level", "error", "--no-access-log"]
    gateway.start(
        False, [programs / "mcpgateway", "--host", "127.0.0.1", "--port", str(gateway.port), *quiet]
    )
    wait_until(gateway.is_listening, 180)
    login = ["--username", "admin@example.com", "--secret", gateway.env["JWT_SECRET_KEY"]]
    token = gateway.run(
        [programs / "python", "-m", "mcpgateway.utils.create_jwt_token", *login]
    ).stdout.split()[-1]
    added = {"name": "bare", "url": upstream, "transport": "STREAMABLEHTTP"}
    gateway.client_for(token).post("/gateways", json=added).raise_for_status()
    return gateway, token


def contextforge(servers):
    if not (environment := os.environ.get("CONTEXTFORGE")):
        sys.exit("Install mcp-contextforge-gateway in an environment of its own, and set CONTEXTFORGE to it.")
    upstream = f"{bare(servers, 'sdk').url}/mcp"
    gateway, token = _start_gateway(servers, Path(environment) / "bin", upstream)
    hub = servers()
    hub.cli("upstream", "add", "bare", "--url", upstream)
    agent = hub.client()
    wait_until(lambda: "bare__echo" in agent.get("/api/v1/tools").text)
    rates = medians(
        lambda: rate([hub.port], agent.key, mcp_echo(REVISION, "bare__echo"), seconds=3, sessions="/mcp"),
        lambda: rate(
            [gateway.port], token, mcp_echo(REVISION, "bare-echo", "/mcp/"), seconds=3, sessions="/mcp/"
        ),
    )
    report_ratio("an upstream's echo, 16 connections", *rates, "ContextForge", 8)
