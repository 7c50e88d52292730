"""A plugin whose calls exercise the approval inbox, the breakers and the history."""

import asyncio
from pathlib import Path
from typing import Literal

from toolhub import BreakerConfig, Plugin, Tool, ToolContext

plugin = Plugin("desk", version="1")
SOURCE = Path(__file__).read_text()


@plugin.tool(requires_approval=True, sensitive=["card"])
async def refund(order: str, amount: int, currency: Literal["EUR", "USD"] = "EUR", card: str = "") -> dict:
    """Refund an order to the card that paid for it."""
    return {"order": order, "amount": amount, "currency": currency, "digits": len(card)}


async def echo(arguments):
    return arguments


plugin.add(Tool("echo", "Answer with the arguments.", {"type": "object"}, echo))
plugin.add(Tool("held", "<i>Answer</i>, once approved.", {"type": "object"}, echo, requires_approval=True))


@plugin.tool()
async def close_account(name: str, context: ToolContext) -> str:
    """Close an account, asking first."""
    await context.call("echo", {"looked_up": name})
    await context.approval_gate.request("delete the invoices", {"count": 12})
    return "closed"


@plugin.tool(breaker=BreakerConfig(reset_timeout=600))
async def flaky(fail: bool = False, until: str = "") -> str:
    """Raise when told to, or wait for a file to exist."""
    while until and not Path(until).exists():
        await asyncio.sleep(0.02)
    if fail:
        raise RuntimeError("<b>the line is down</b>")
    return "fine"
