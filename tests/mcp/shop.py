"""The plugin that the servers in these tests load."""

import asyncio
from pathlib import Path

from toolhub import Condition, Plugin, Tool, ToolContext
from toolhub.core.tools.results import ToolResult

plugin = Plugin("shop")

RECEIPT = {"type": "object", "properties": {"refunded": {"type": "integer"}}, "required": ["refunded"]}


def note_run(order):
    with Path("runs.log").open("a") as log:
        print(order, file=log)


@plugin.tool(title="Add", annotations={"readOnlyHint": True})
async def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@plugin.tool(requires_approval=True, priority=5, output_schema=RECEIPT)
async def refund(order: str, amount: int = 10) -> dict:
    """Refund an order."""
    note_run(order)
    return {"refunded": amount}


@plugin.tool(namespace="lab")
async def ship(order: str) -> str:
    """Runs until a file named after the order appears."""
    note_run(order)
    while not Path(order).exists():
        await asyncio.sleep(0.02)
    return "shipped"


@plugin.tool(namespace="lab")
async def count(context: ToolContext) -> dict:
    for done in (1, 2):
        await context.progress(done, 2)
    return {"run": context.run_id}


@plugin.tool(namespace="lab")
async def letters(length: int) -> str:
    return "a" * length


@plugin.tool(namespace="lab", rate_limit="1/hour")
async def scarce() -> None: ...


@plugin.tool(namespace="lab")
async def crash() -> None:
    raise RuntimeError("out of stock")


@plugin.tool(namespace="lab", output_schema={"type": "array"})
async def primes() -> list:
    return [2, 3]


@plugin.tool(namespace="gated", conditions=[Condition("mode", 'mode == "executing"')])
async def deploy() -> str:
    return "deployed"


@plugin.tool(namespace="gated", conditions=[Condition("custom", 'custom.team == "ops"')])
async def purge() -> str:
    return "purged"


@plugin.tool(namespace="lamps")
async def lamp() -> None: ...


@plugin.tool(namespace="fans")
async def fan() -> None: ...


async def echo(arguments):
    return arguments


async def rich(arguments):
    return ToolResult.from_json(arguments)


plugin.add(Tool("echo", execute=echo, namespace="lab"))
plugin.add(Tool("rich", execute=rich, namespace="lab"))


def nested(levels, innermost, wrap):
    return innermost if levels == 0 else wrap(nested(levels - 1, innermost, wrap))


def tree(section):
    node = {"type": "object", "properties": {"child": {"$ref": f"#/{section}/node"}}}
    return {"type": "object", section: {"node": node}, "properties": {"root": {"$ref": f"#/{section}/node"}}}


def having(**properties):
    return {"type": "object", "properties": properties}


DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
# name: (schema, arguments that fit it)
ODD = {
    "defs": (tree("$defs"), {"root": {"child": {"child": {}}}}),
    "definitions": (tree("definitions") | DRAFT_7, {"root": {"child": {}}}),
    "tuple": (
        having(pair={"type": "array", "items": [{"type": "string"}, {}]}) | DRAFT_7,
        {"pair": ["a", 1]},
    ),
    "any_of": ({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": 1}),
    "booleans": (having(anything=True, nothing=False), {"anything": [None]}),
    "no_items": (having(values={"type": "array"}), {"values": [1, "a"]}),
    "no_properties": ({"type": "object"}, {"a": None}),
    "deep": (nested(12, {}, lambda inner: having(a=inner)), nested(12, 1, lambda inner: {"a": inner})),
    "patterns": (having(word={"pattern": r"^\p{L}+\:$"}), {"word": "été:"}),
    "properties": (having(**{"$filter": {}, "filter[id]": {}, "$defs": {}}), {"$filter": 1, "$defs": 2}),
    "with.dots": ({}, {}),
    "_underscore": ({}, {}),
    "long" * 20: ({}, {}),
}
for name, (schema, _) in ODD.items():
    plugin.add(Tool(name, parameters=schema, execute=echo, namespace="odd"))
OLD_WORDS = having(total={"type": "number", "required": True})
plugin.add(Tool("old_words", parameters=OLD_WORDS, output_schema=OLD_WORDS, execute=echo, namespace="old"))
CUSTOMER = having(
    note={"type": "string"}, number={"type": "integer"}, mail={"type": "string", "format": "email"}
)
plugin.add(Tool("customer", output_schema=CUSTOMER, execute=echo, namespace="private"))
BROKEN = {"output_schema": {"type": "object", "properties": 3}, "annotations": {"readOnlyHint": "perhaps"}}
plugin.add(Tool("badly_described", execute=echo, namespace="odd", **BROKEN))
