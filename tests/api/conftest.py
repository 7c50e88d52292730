import pytest

from toolhub import Plugin, global_plugin_registry


@pytest.fixture
def ledger(hub):
    """What the tools of a small plugin have done."""
    entries, plugin = [], Plugin("bank")

    @plugin.tool(priority=1)
    async def note(text: str) -> str:
        """Write a note."""
        entries.append(text)
        return text

    @plugin.tool(requires_approval=True, namespace="money", priority=2)
    async def pay(amount: int, currency: str = "EUR") -> dict:
        """Pay."""
        entries.append(amount)
        return {"paid": amount}

    @plugin.tool
    async def select() -> None:
        """Break. Its name is also a route's."""
        raise RuntimeError("it broke")

    global_plugin_registry.register(plugin)
    return entries
