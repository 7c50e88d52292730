"""Telling the hub's own MCP tools, which pass its gates when they are called, from an agent's other tools."""

from collections.abc import Iterable
from pathlib import PurePath

from toolhub.core.hooks.event import McpServer, ToolEvent
from toolhub.core.hooks.format import HookFormat
from toolhub.core.tools.mcp_names import OWN_TOOL_NAMES, SERVER


def is_hubs_own(agent: HookFormat, event: ToolEvent, host: str, served: Iterable[str]) -> bool:
    """The prefix alone proves nothing: a server named `toolhub__files` gives its tools the same one."""
    prefix = agent.mcp_prefix and agent.mcp_prefix.format(SERVER)
    if not (prefix and event.tool_name.startswith(prefix)):
        return False
    if event.mcp_server and not _is_the_hub(event.mcp_server, host):
        return False
    wanted = _spelling(event.tool_name.removeprefix(prefix))
    return any(_spelling(name) == wanted for name in [*served, *OWN_TOOL_NAMES])


def _is_the_hub(server: McpServer, host: str) -> bool:
    """As far as the agent says where the server is."""
    if server.url and server.url.rstrip("/").partition("://")[2] != f"{host}/mcp":
        return False
    return server.name == SERVER and PurePath(server.command or "toolhub").stem == "toolhub"


def _spelling(name: str) -> str:
    """Agents write '_' for the characters that their models' APIs refuse."""
    return name.replace("-", "_").replace(".", "_")
