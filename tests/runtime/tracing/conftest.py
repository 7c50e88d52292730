import pytest

from tests.support.collector import Collector

SHOP = """
    from opentelemetry import baggage, context, trace

    from toolhub import Plugin, ToolContext

    plugin = Plugin("shop")

    @plugin.tool()
    async def echo(text: str = "") -> str:
        return text

    @plugin.tool(requires_approval=True)
    def refund(text: str = "") -> str:
        with trace.get_tracer("shop").start_as_current_span("bank"):
            return text

    @plugin.tool()
    async def jam(text: str) -> None:
        raise RuntimeError(text)

    @plugin.tool()
    async def relay(tool: str, arguments: dict, ctx: ToolContext) -> object:
        context.attach(baggage.set_baggage("customer", "private"))
        return await ctx.call(tool, arguments)

    @plugin.tool()
    async def careful(text: str, ctx: ToolContext) -> None:
        await ctx.approval_gate.request(text, {"text": text})
"""


@pytest.fixture(scope="module")
def collector():
    with Collector() as collector:
        yield collector


@pytest.fixture(scope="session")
def plugins():
    return {"shop.py": SHOP}
