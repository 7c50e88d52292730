"""What to paste into each client so that it reaches a hub with a key."""

import json
import math
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from toolhub.core.hooks.agents import AGENTS
from toolhub.core.hooks.settings import settings_text
from toolhub.core.tools.mcp_names import SERVER

PLACEHOLDER = "YOUR_KEY"
# A client has to outwait the hold, or it gives up before it hears "pending".
_MARGIN_SECONDS = 35
# Cursor drops a tool whose name and the server's come to 60 characters together.
_CURSOR_HEADERS = {"Toolhub-Longest-Name": str(59 - len(SERVER))}

_OPENAI_AGENTS = """\
import asyncio
from uuid import uuid4

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp


async def main():
    run = {{"Toolhub-Run-Id": str(uuid4())}}  # one for each conversation
    async with MCPServerStreamableHttp(
        {{
            "url": {url},
            "headers": {headers} | run,
            "timeout": {timeout},
            "sse_read_timeout": {timeout},
        }},
        client_session_timeout_seconds={timeout},  # above the key's hold
    ) as toolhub:
        agent = Agent(name="Assistant", mcp_servers=[toolhub])
        result = await Runner.run(agent, "Which tools do you have?")
        print(result.final_output)


asyncio.run(main())
"""

_PYDANTIC_AI = """\
from uuid import uuid4

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

run = {{"Toolhub-Run-Id": str(uuid4())}}  # one for each conversation
toolhub = MCPToolset(
    {url},
    headers={headers} | run,
    read_timeout={timeout},
    tool_error_behavior="failed",  # or a second "pending" ends the run
)
agent = Agent("openai:gpt-5", toolsets=[toolhub])
print(agent.run_sync("Which tools do you have?").output)
"""


class Snippet(NamedTuple):
    client: str
    instruction: str
    text: str


def snippets(address: str, key: str, hold_seconds: float) -> list[Snippet]:
    """`address` is the hub's own, such as `https://tools.example.com`."""
    url, headers = f"{address}/mcp", {"Authorization": f"Bearer {key}"}
    option = f"--header {shlex.quote(f'Authorization: Bearer {key}')}"
    values = {
        "url": json.dumps(url),
        "headers": json.dumps(headers),
        "timeout": math.ceil(hold_seconds) + _MARGIN_SECONDS,
    }
    bridge = {"command": "toolhub", "args": ["mcp", "--url", url], "env": {"TOOLHUB_KEY": key}}
    return [
        Snippet(
            "Claude Code",
            "Run this in your project's folder.",
            f"claude mcp add --transport http toolhub {shlex.quote(url)} \\\n  {option}",
        ),
        Snippet(
            "Cursor",
            "Add this to ~/.cursor/mcp.json.",
            _config({"url": url, "headers": headers | _CURSOR_HEADERS}),
        ),
        Snippet("openai-agents", "Needs the package openai-agents.", _OPENAI_AGENTS.format(**values)),
        Snippet("pydantic-ai", "Needs the package pydantic-ai.", _PYDANTIC_AI.format(**values)),
        Snippet(
            "curl",
            "This lists the key's tools over REST. To call one, post to /api/v1/calls: "
            '{"tool": "NAME", "arguments": {}, "run_id": "one for each conversation"}.',
            f"curl {shlex.quote(f'{address}/api/v1/tools')} \\\n  {option}",
        ),
        Snippet(
            "stdio",
            "For a client that can only start a program. It may need the full path of toolhub.",
            _config(bridge),
        ),
    ]


def hook_snippets(address: str, key: str) -> list[Snippet]:
    """For a key that has an app. The settings hold no key, so that they can be committed."""
    variable = Snippet(
        "Key for hooks",
        "Hooks read the key from the agent's environment. Put this in your shell's profile.",
        f"export TOOLHUB_KEY={key}",
    )
    return [
        variable,
        *(
            Snippet(
                f"{agent.title} hooks",
                f"Add this to {agent.settings_file}, in a project or in your home folder.",
                settings_text(agent, address),
            )
            for agent in AGENTS.values()
        ),
    ]


def _config(server: Mapping[str, object]) -> str:
    return json.dumps({"mcpServers": {SERVER: server}}, indent=2)
