import pytest

from tests.client.apps import App
from tests.client.proxy import proxy_for
from tests.support.servers import Servers
from toolhub_client import Client

SHOP = '''
    from toolhub import BreakerConfig, Plugin

    plugin = Plugin("shop")
    attempts = []

    @plugin.tool()
    async def refund(order: str, amount: int) -> dict:
        """Refund an order."""
        attempts.append(order)
        return {"refunded": amount, "attempt": attempts.count(order)} if amount else {"error": "Nothing."}

    @plugin.tool(breaker=BreakerConfig(failure_threshold=1000))
    async def jam() -> None:
        """Fail."""
        raise RuntimeError("The till is jammed.")
'''


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """One hub for these tests. Each has an app of its own."""
    with Servers(tmp_path_factory.getbasetemp(), forks=True) as servers:
        yield servers({"shop.py": SHOP})


@pytest.fixture
def app(shop):
    return App(shop)


@pytest.fixture
def client(app):
    with Client(app.server.url, app.key) as client:
        yield client


@pytest.fixture
def proxy(shop):
    with proxy_for(shop) as proxy:
        yield proxy
