"""An upstream's echo: direct, through Toolhub, and through other gateways.

`CONTEXTFORGE`, `LITELLM` and `FASTMCP` each name a peer's own environment. One that is not set is left out.
"""

import json
import os
import secrets
import sys
from functools import partial
from pathlib import Path

from dotenv import dotenv_values

from tests.benchmarks.doors import bare
from tests.benchmarks.measuring import mcp_echo, medians, rate, report, report_ratio
from tests.support.waiting import wait_until

REVISION = "2025-11-25"
START_SECONDS = 300
# The fastest set-ups that we know, with all that would reach outside switched off.
CONTEXTFORGE = {
    "ENVIRONMENT": "production",
    "CACHE_TYPE": "memory",
    "LOG_LEVEL": "ERROR",
    **dict.fromkeys(["USE_STATEFUL_SESSIONS", "SSRF_ALLOW_LOCALHOST"], "true"),
    **dict.fromkeys(
        ["RATE_LIMITING_ENABLED", "MCPGATEWAY_CATALOG_ENABLED", "MCPGATEWAY_A2A_ENABLED"], "false"
    ),
    **dict.fromkeys(["OTEL_ENABLE_OBSERVABILITY", "DCR_ENABLED", "OAUTH_DISCOVERY_ENABLED"], "false"),
}
LITELLM = {
    "LITELLM_LOG": "ERROR",
    "LITELLM_MODE": "PRODUCTION",
    **{
        f"LITELLM_LOCAL_{fetched}": "True"
        for fetched in (
            "MODEL_COST_MAP",
            "ANTHROPIC_BETA_HEADERS",
            "AUTOROUTER_PRESETS",
            "BLOG_POSTS",
            "POLICY_TEMPLATES",
        )
    },
}
FASTMCP = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_TELEMETRY_MODE": "off", "FASTMCP_LOG_LEVEL": "ERROR"}
FASTMCP_PROXY = """
import sys
from fastmcp.server import create_proxy

create_proxy(sys.argv[1]).run(
    transport="http", host="127.0.0.1", port=int(sys.argv[2]), json_response=True, show_banner=False
)
"""


def _echo_rate(server, key, tool, path):
    return partial(rate, [server.port], key, mcp_echo(REVISION, tool, path), seconds=3, sessions=path)


def _toolhub(servers, upstream):
    hub = servers()
    hub.cli("upstream", "add", "bare", "--url", upstream)
    agent = hub.client()
    wait_until(lambda: "bare__echo" in agent.get("/api/v1/tools").text)
    return _echo_rate(hub, agent.key, "bare__echo", "/mcp")


def _contextforge(servers, programs, upstream):
    gateway = servers(env=CONTEXTFORGE, start=False)
    gateway.run([programs / "python", "-m", "mcpgateway.scripts.init_secrets"])
    for file in gateway.folder.glob(".env*"):
        gateway.env |= dotenv_values(file)
    quiet = ["--log-level", "error", "--no-access-log"]
    gateway.start(
        False, [programs / "mcpgateway", "--host", "127.0.0.1", "--port", str(gateway.port), *quiet]
    )
    wait_until(gateway.is_listening, START_SECONDS)
    login = ["--username", "admin@example.com", "--secret", gateway.env["JWT_SECRET_KEY"]]
    token = gateway.run(
        [programs / "python", "-m", "mcpgateway.utils.create_jwt_token", *login]
    ).stdout.split()[-1]
    added = {"name": "bare", "url": upstream, "transport": "STREAMABLEHTTP"}
    gateway.client_for(token).post("/gateways", json=added).raise_for_status()
    return _echo_rate(gateway, token, "bare-echo", "/mcp/")


def _litellm(servers, programs, upstream):
    gateway, key = servers(env=LITELLM, start=False), f"sk-{secrets.token_hex(16)}"
    config = {
        "general_settings": {"master_key": key},
        "mcp_servers": {"bare": {"url": upstream, "transport": "http"}},
    }
    options = ["--config", gateway.write("config.yaml", json.dumps(config)), "--telemetry", "False"]
    gateway.start(False, [programs / "litellm", "--host", "127.0.0.1", "--port", str(gateway.port), *options])
    wait_until(gateway.is_listening, START_SECONDS)
    return _echo_rate(gateway, key, "bare-echo", "/mcp/")


def _fastmcp(servers, programs, upstream):
    proxy = servers(env=FASTMCP, start=False)
    proxy.start(False, [programs / "python", "-c", FASTMCP_PROXY, upstream, str(proxy.port)])
    wait_until(proxy.is_listening, START_SECONDS)
    return _echo_rate(proxy, "unused", "echo", "/mcp")


PEERS = {
    "CONTEXTFORGE": ("ContextForge", _contextforge),
    "LITELLM": ("LiteLLM", _litellm),
    "FASTMCP": ("FastMCP's proxy", _fastmcp),
}


def gateways(servers):
    if not any(map(os.environ.get, PEERS)):
        sys.exit(f"Install a peer in an environment of its own, and set one of {', '.join(PEERS)} to it.")
    direct = bare(servers, "sdk")
    upstream = f"{direct.url}/mcp"
    others = {"direct calls": _echo_rate(direct, "unused", "echo", "/mcp")}
    for variable, (name, start) in PEERS.items():
        if environment := os.environ.get(variable):
            others[name] = start(servers, Path(environment).absolute() / "bin", upstream)
        else:
            report(name, f"left out, since {variable} is not set")
    ours, *theirs = medians(_toolhub(servers, upstream), *others.values())
    for name, other in zip(others, theirs, strict=True):
        least = 12 if name == "ContextForge" else None
        report_ratio("an upstream's echo, 16 connections", ours, other, name, least)
