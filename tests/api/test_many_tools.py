"""Access, presets and a namespace's ask over REST, and changing many tools by name or pattern."""

import pytest

pytestmark = pytest.mark.usefixtures("ledger")


def test_a_tool_shows_what_holds_with_its_last_use_and_cost(api):
    operator, agent = api("operator"), api("agent")
    made = agent.post("/api/v1/calls", json={"tool": "note", "arguments": {"text": "hi"}}).json()
    assert operator.patch("/api/v1/namespaces/bank", json={"ask": "writes"}).json()["ask"] == "writes"
    note = operator.get("/api/v1/tools/note").json()
    assert (note["access"], note["preset"], note["requires_approval"]) == ("unknown", "ask", True)
    assert note["preset_reason"] == "its namespace 'bank' asks for writes"
    assert (note["last_called_at"][:22], note["annotations"]) == (made["created_at"][:22], None)
    assert note["token_cost"] > 0
    assert {each["last_called_at"] for each in agent.get("/api/v1/tools").json()["items"]} == {None}
    assert operator.patch("/api/v1/tools/note", json={"access": "read"}).json()["preset"] == "free"
    assert operator.patch("/api/v1/namespaces/bank", json={"ask": "often"}).status_code >= 400


@pytest.mark.parametrize(
    ("method", "route", "body"),
    [
        ("PATCH", "tools", {"enabled": False}),
        ("POST", "tools/-preset", {"preset": "never"}),
        ("POST", "tools/-reset", {}),
        ("POST", "tools/-forget", {}),
    ],
)
def test_many_tools_change_all_or_not_at_all(hub, api, method, route, body):
    operator, limited, viewer = api("operator"), api("operator", namespaces=["bank"]), api("viewer")
    operator.patch("/api/v1/tools", json={"tools": ["*"], "priority": 7})
    before = hub.catalog.revision
    for client, tools in [
        (operator, ["note", "nothing*"]),
        (operator, ["n*", "nothing"]),
        (operator, []),
        (limited, ["note", "pay"]),
        (limited, ["p*"]),
        (viewer, ["note"]),
    ]:
        assert (
            400 <= client.request(method, f"/api/v1/{route}", json={"tools": tools} | body).status_code < 500
        )
    assert hub.refresh().revision == before


def test_a_pattern_reaches_only_the_keys_own_namespaces(api):
    body = {"tools": ["*", "note"], "preset": "ask"}
    changed = api("operator", namespaces=["bank"]).post("/api/v1/tools/-preset", json=body).json()["items"]
    assert [(each["name"], each["preset"]) for each in changed] == [("note", "ask"), ("select", "ask")]
