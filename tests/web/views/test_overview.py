"""The overview, and Pause all."""

from contextlib import suppress

import pytest

from tests.support.pages import text_of
from toolhub import Tool
from toolhub.core.errors import DisabledError, ToolFailedError
from toolhub.store.models import Plugin


@pytest.fixture
def person(hub, visitor):
    hub.provide("plugin:sums", [Tool("divide", "", None, lambda arguments: 1 / arguments["by"])])
    return visitor("operator")


def test_a_new_install_shows_three_steps_until_the_first_call(hub, person):
    assert "curl http://testserver/api/v1/calls" in text_of(person.get("/"), "first-steps")
    hub.tools.execute_sync("divide", {"by": 1})
    assert "Three steps" not in person.get("/").text
    assert "Nothing needs you." in person.get("/").text


def test_waiting_calls_open_breakers_and_broken_plugins_need_attention(hub, person):
    for _ in range(3):
        with suppress(ToolFailedError):
            hub.tools.execute_sync("divide", {"by": 0})
    hub.provide("plugin:shop", [Tool("refund", "", None, dict, requires_approval=True)])
    person.post("/tools/refund/try/", {"style": "json"})
    Plugin.objects.create(name="billing", present=True, error="No module named 'stripe'")
    page = person.get("/")
    assert "Waiting for approval 1 oldest:" in text_of(page, "waiting")
    assert "division by zero" in text_of(page, "tripped-divide")
    assert "No module named 'stripe'" in text_of(page, "plugin-billing")
    assert "Nothing needs you." not in page.text


@pytest.mark.parametrize("period", ["hour", "day", "week"])
def test_the_charts_count_calls_errors_and_refusals(hub, person, period):
    for by in (1, 2, 0):
        with suppress(ToolFailedError):
            hub.tools.execute_sync("divide", {"by": by})
    hub.tools.disable("divide")
    with suppress(DisabledError):
        hub.tools.execute_sync("divide", {"by": 1})
    words = text_of(person.get(f"/?period={period}"))
    assert f"Calls 4 in the last {period}, 1 refused" in words
    assert "Errors 1 25% of calls" in words


def test_recent_changes_leave_out_routine(hub, person):
    hub.tools.disable("divide")
    words = text_of(person.get("/"))
    assert "tool:disabled" in words
    assert "process:" not in words


def test_a_pause_refuses_calls_and_shows_everywhere_until_lifted(hub, person, visitor):
    person.post("/pause/", {"reason": "Incident 7"})
    viewer = visitor("viewer")
    for path in ("/", "/tools/", "/tools/divide/", "/nowhere/"):
        assert text_of(viewer.get(path), "status").endswith("Incident 7")
    assert "Nothing needs you" not in viewer.get("/").text
    with pytest.raises(DisabledError, match="Incident 7"):
        hub.tools.execute_sync("divide", {"by": 1})
    person.post("/resume/")
    assert hub.tools.execute_sync("divide", {"by": 1}) == 1
