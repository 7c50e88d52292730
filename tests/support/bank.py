"""A plugin whose calls exercise rules, limits and secrets."""

import json
import logging
from pathlib import Path
from urllib.parse import urlencode

from toolhub import BreakerConfig, Plugin, Tool, ToolContext

plugin = Plugin("bank", version="1")
SOURCE = Path(__file__).read_text()


@plugin.tool(cost=0.1)
async def pay(amount: int) -> int:
    """Pay."""
    return amount


@plugin.tool(requires_approval=True)
async def wire(amount: int) -> int:
    """Wire, once approved."""
    return amount


@plugin.tool()
async def ticket(limit: str) -> None:
    """Note that a call got past a limit."""
    with open(f"{limit}.log", "a") as log:
        log.write(".")


async def blurt(arguments: dict, context: ToolContext) -> object:
    """Says the arguments back in every way that a careless tool might."""
    how, pin = arguments.get("how"), arguments["pin"]
    if how == "raise":
        logging.getLogger("bank").error("Trying %s", arguments, exc_info=ValueError(pin))
        raise RuntimeError(f"{arguments!r} {json.dumps(arguments)} {urlencode({'pin': pin})}")
    if how == "answer":
        return {"error": f"{pin} is wrong"}
    if how == "nest":
        return await context.call("note", {"text": f"The pin is {pin}."})
    if how == "ask":
        await context.approval_gate.request(f"use {pin}", {"quoted": pin})
    return {"arguments": arguments, pin: "as a key", "digits": len(pin)}


def check(arguments: dict) -> None:
    if arguments.get("how") == "check":
        raise ValueError(f"{arguments['pin']} will not do")


async def note(arguments: dict) -> dict:
    return arguments


SCHEMA = {"type": "object", "properties": {"pin": {"type": "string", "maxLength": 40}}}
OPTIONS = {"check": check, "sensitive": ["pin"], "breaker": BreakerConfig(failure_threshold=1)}
plugin.add(Tool("blurt", "Blurt.", SCHEMA, blurt, **OPTIONS))
plugin.add(Tool("blurt_held", "Blurt, once approved.", SCHEMA, blurt, requires_approval=True, **OPTIONS))
plugin.add(Tool("note", "Note.", {"type": "object"}, note))
