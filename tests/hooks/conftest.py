import pytest

from tests.hooks.events import Hooks


@pytest.fixture
def hooks(api):
    return Hooks(api("agent", app="coding"), api("admin"))
