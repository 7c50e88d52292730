import pytest

from tests.support.apps import App


@pytest.fixture
def app(api):
    return App(api("agent", app="crm"))


@pytest.fixture
def operator(api):
    return api("admin")


@pytest.fixture
def setting(app, operator):
    """`setting(tool, **settings)` declares one of the app's tools, and sets it as an operator would."""

    def setting(tool, **settings):
        app.declare({"name": tool})
        changed = operator.patch(f"/api/v1/tools/crm__{tool}", json=settings)
        assert changed.status_code == 200, changed.text

    return setting
