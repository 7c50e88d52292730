"""A plugin whose tools append to a file as they start: the record of what really ran."""

import asyncio
import os

from toolhub import BreakerConfig, Plugin, ToolContext, workspace_path

plugin = Plugin("witness")


async def mark(
    context: ToolContext, tag: str, seconds: float = 0, until: str = "", fail: bool = False
) -> dict:
    """Note this run. Then wait for some seconds, or until a file exists."""
    with workspace_path("witness").open("a") as file:
        file.write(f"{context.call_id} {tag}\n")
    await asyncio.sleep(seconds)
    while until and not workspace_path(until).exists():
        await asyncio.sleep(0.02)
    if fail:
        raise RuntimeError("it broke")
    return {"tag": tag, "pid": os.getpid()}


plugin.tool(mark)
plugin.tool(name="guarded", requires_approval=True)(mark)
plugin.tool(name="flaky", breaker=BreakerConfig(reset_timeout=0.3))(mark)
plugin.tool(name="hanging", timeout=0.5, breaker=BreakerConfig(failure_threshold=1_000_000))(mark)
