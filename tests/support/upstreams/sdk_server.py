"""A server made with the official SDK, as users make theirs."""

from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field


def make_server():
    server = MCPServer("sdk", version="2.0")

    @server.tool()
    async def add(a: int, b: int, ctx: Context) -> int:
        await ctx.report_progress(1, 2)
        return a + b

    @server.tool()
    def route(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return region

    @server.tool()
    async def grow(ctx: Context) -> str:
        server.add_tool(lambda: "new", name="grown")
        await ctx.notify_tools_changed()
        return "grown"

    return server


if __name__ == "__main__":
    make_server().run()
