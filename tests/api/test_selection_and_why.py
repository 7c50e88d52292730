"""Selection, model formats and Why?, on a running server."""

import pytest

pytestmark = pytest.mark.slow


def names(reply):
    return [each["name"] for each in reply.json()["items"]]


def test_a_key_selects_among_its_own_tools(till):
    everything = till.bot.post("/api/v1/tools/select", json={"mode": "executing"})
    assert names(everything) == ["orders.find", "select"]
    assert names(till.bot.post("/api/v1/tools/select")) == ["orders.find"]

    second = everything.json()["items"][1]["token_cost"]
    for more in ({"recent_tools": ["orders.find"]}, {"token_budget": second}):
        reply = till.bot.post("/api/v1/tools/select", json={"mode": "executing"} | more)
        assert (names(reply), reply.json()["token_cost"]) == (["select"], second)
    for body in ({"token_budget": -1}, {"mdoe": "x"}, {"format": "gemini"}):
        assert till.bot.post("/api/v1/tools/select", json=body).status_code == 422


def test_a_list_in_a_models_format_says_what_it_renamed(till):
    listed = till.bot.get("/api/v1/tools/formats/openai").json()
    [alias] = [each["function"]["name"] for each in listed["items"]]

    assert listed["aliases"] == {alias: {"tool": "orders.find", "arguments": {}}}
    assert names(till.bot.get("/api/v1/tools/formats/anthropic?mode=executing")) == [alias, "select"]


def test_a_tool_named_like_a_route_can_still_be_read_and_explained(till):
    assert till.admin.get("/api/v1/tools/select").json()["namespace"] == "shop"
    assert till.admin.post("/api/v1/tools/select/why").json()["code"] == "condition_failed"


def test_rest_and_the_command_line_give_one_explanation(till):
    body = {"caller": "bot", "context": {"mode": "executing"}, "arguments": {}}
    over_rest = till.admin.post("/api/v1/tools/select/why", json=body).json()

    assert over_rest["outcome"] == "runs"
    assert till.cli_json("tool", "why", "select", "{}", "--caller", "bot", "--mode", "executing") == over_rest
    assert till.bot.post("/api/v1/tools/select/why").status_code == 403
    previewed = till.admin.post("/api/v1/tools/preview", json={"caller": "bot"}).json()
    assert [each["name"] for each in previewed["offered"]] == ["orders.find"]
