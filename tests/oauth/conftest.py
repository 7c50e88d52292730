import pytest

from tests.browser.conftest import browser, open_page, pytest_runtest_teardown  # noqa: F401
from tests.support.servers import PASSWORD
from tests.support.visitors import Visitor


@pytest.fixture(scope="module")
def server(module_servers):
    server = module_servers()
    server.admin.patch("/api/v1/oauth", json={"enabled": True, "groups": {"*": None}}).raise_for_status()
    return server


@pytest.fixture(scope="module")
def admin(server):
    with Visitor(server.url) as admin:
        yield admin.log_in(server.user("admin"), PASSWORD)
