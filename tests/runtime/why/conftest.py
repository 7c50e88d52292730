import pytest

from tests.web.conftest import visitor  # noqa: F401
from toolhub import Condition, Plugin, global_plugin_registry
from toolhub.runtime.controls.keys import create_key


@pytest.fixture
def shop(hub):
    """A plugin of three tools. Its `runs` has the amount of each refund that ran."""
    plugin = Plugin("shop")
    plugin.runs = []

    @plugin.tool(priority=5)
    async def refund(amount: int = 500) -> None:
        plugin.runs.append(amount)
        assert amount

    @plugin.tool(conditions=[Condition("custom", lambda context: context.custom.get("role") == "admin")])
    async def purge() -> None: ...

    @plugin.tool(namespace="catalogue", requires_approval=True)
    async def search(text: str) -> None: ...

    global_plugin_registry.register(plugin)
    return plugin


@pytest.fixture
def new_key(hub, operator):
    def new_key(name="bot", role="agent", **settings):
        row, _ = create_key(hub.database, operator, {"name": name, "role": role} | settings)
        return row.as_caller()

    return new_key
