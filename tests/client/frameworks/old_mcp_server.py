"""A server on `mcp<2`, which the hub itself cannot be installed beside."""

from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations

server = FastMCP("files", log_level="ERROR")


@server.tool(annotations=ToolAnnotations(destructiveHint=True))
def erase(path: str) -> str:
    return f"Erased {path}."


server.run()
