"""What counts as a tool's use, and what is still known of it once its calls are deleted."""

import re

import pytest

from tests.support.pages import text_of
from toolhub.core.policy.callers import SYSTEM
from toolhub.store.queries import tool_use
from toolhub.store.queries.tool_use import last_called, never_called
from toolhub.store.writes.retention import delete_old

NAMES = ["ran", "waits", "refused", "idle"]


@pytest.fixture
def uses(hub, register, call):
    """The last use of each tool that has one. A refusal follows it."""
    for name in NAMES:
        register(name, requires_approval=name == "waits")
    call(tool="ran")
    found = {name: call(tool=name).created_at for name in ("ran", "waits")}
    for name in NAMES[:3]:
        hub.tools.disable(name)
        assert call({"again": True}, name).status == "refused"
    return found


@pytest.mark.parametrize("many", [1, 2000])
def test_a_held_call_is_a_use_and_a_refused_one_is_not(uses, monkeypatch, many):
    monkeypatch.setattr(tool_use, "_MANY_REFUSALS", many)
    assert last_called() == uses
    assert last_called(["ran", "idle"]) == {"ran": uses["ran"]}
    assert never_called(NAMES) == {"refused", "idle"}


def test_a_tool_whose_calls_were_deleted_has_still_been_used(hub, uses, advance, visitor):
    advance(40 * 86_400)
    while hub.commit(SYSTEM, lambda tx: delete_old(tx, 30)):
        pass
    viewer = visitor("viewer")

    def listed(query):
        return re.findall(r'<tr id="tool-([^"]+)"', viewer.get(f"/tools/?{query}").text)

    assert "ran" not in last_called()
    assert "long ago" in text_of(viewer.get("/tools/"), "tool-ran")
    assert (listed("used=never"), listed("used=idle")) == (["idle", "refused"], sorted(NAMES))
