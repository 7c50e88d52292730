import json

import pytest
from standardwebhooks import Webhook

from tests.support.receivers import Receiver
from tests.support.waiting import wait_until

SHOP = '''
    from toolhub import Plugin

    plugin = Plugin("shop")

    @plugin.tool()
    def search() -> str:
        """Search."""
        return "found"

    @plugin.tool(requires_approval=True)
    def refund(amount: int) -> int:
        """Refund."""
        return amount
'''


@pytest.fixture(scope="module")
def server(module_servers):
    return module_servers({"shop.py": SHOP})


def search(client):
    return client.post("/api/v1/calls", json={"tool": "search", "arguments": {}}).status_code


def refund(client, amount):
    return client.post(
        "/api/v1/calls", json={"tool": "refund", "arguments": {"amount": amount}, "wait": 0}
    ).json()


def test_a_state_goes_out_and_comes_back(server):
    api = server.client("operator")
    exported = api.get("/api/v1/state")
    api.patch("/api/v1/tools/search", json={"enabled": False})

    preview = api.post("/api/v1/state?dry_run=true", content=exported.text.encode("utf-16")).json()
    assert [(each["name"], each["before"], each["after"]) for each in preview["changes"]] == [
        ("search", False, True)
    ]
    assert (preview["undo"], search(api)) == (None, 403)

    applied = api.post("/api/v1/state", params={"expect": preview["digest"]}, json=exported.json()).json()
    assert search(api) == 200
    assert api.get("/api/v1/state").content == exported.content
    assert api.get(f"/api/v1/states/{applied['undo']}").json()["tools"]["search"] == {"enabled": False}
    assert api.get("/api/v1/state?format=csv").text.startswith("\ufeffkind,name,enabled")


def test_saved_states_are_listed_compared_restored_and_deleted(server):
    api = server.client("operator")
    assert api.post("/api/v1/states", json={"name": "one"}).status_code == 201
    api.patch("/api/v1/tools/search", json={"priority": 4})
    api.post("/api/v1/states", json={"name": "two"})

    page = api.get("/api/v1/states?limit=1").json()
    older = api.get("/api/v1/states", params={"limit": 1, "cursor": page["next"]}).json()
    assert [each["name"] for each in page["items"] + older["items"]] == ["two", "one"]
    assert [each["after"] for each in api.get("/api/v1/states/one/diff?to=two").json()["items"]] == [4]
    assert api.post("/api/v1/states/one/restore").json()["summary"] == "Made 1 change."
    assert api.get("/api/v1/states/one/diff").json()["items"] == []
    assert [api.delete("/api/v1/states/one").status_code for _ in range(2)] == [204, 404]


def test_a_bad_state_or_a_lesser_role_is_refused(server):
    state = server.admin.get("/api/v1/state").json()
    state["tools"]["search"]["enabled"] = "false"
    refusal = server.admin.post("/api/v1/state", json=state)
    assert (refusal.status_code, "tools.search.enabled" in refusal.json()["detail"]) == (422, True)
    assert server.client("agent").get("/api/v1/state").status_code == 403
    assert server.client("viewer").post("/api/v1/state", json=state).status_code == 403
    assert server.client("operator").get("/api/v1/notifications").status_code == 403


def test_a_restore_on_the_command_line_holds_in_the_server_at_once(server):
    state = {"format": "toolhub-state", "version": 1, "namespaces": {"shop": {"enabled": False}}}
    undo = json.loads(server.cli("state", "import", "-", "--json", input=json.dumps(state)).stdout)["undo"]
    assert search(server.admin) == 403
    server.admin.post(f"/api/v1/states/{undo}/restore")
    assert search(server.admin) == 200


def test_a_server_tells_a_webhook_about_a_waiting_call(server):
    with Receiver() as receiver:
        added = server.admin.post("/api/v1/notifications", json={"name": "team", "url": receiver.url}).json()
        call = refund(server.admin, 5)
        request = receiver.wait_for(1)
        message = Webhook(added["secret"]).verify(request.body, request.headers)
        assert message["data"]["url"] == f"{server.url}/calls/{call['id']}/"

        receiver.statuses.append(500)
        assert [server.admin.post("/api/v1/notifications/team/test").status_code for _ in range(2)] == [
            503,
            204,
        ]
    changed = server.admin.patch("/api/v1/notifications/team", json={"topics": ["breaker"]})
    assert server.admin.get("/api/v1/notifications").json()["items"][0]["topics"] == ["breaker"]
    assert "path-token" not in changed.text + server.output
    assert "whsec_" not in changed.text
    assert server.admin.delete("/api/v1/notifications/team").status_code == 204


@pytest.mark.slow
def test_two_servers_send_a_burst_once_and_finish_what_a_killed_one_began(start_server):
    first = start_server({"shop.py": SHOP})
    with Receiver() as receiver:
        first.admin.post("/api/v1/notifications", json={"name": "team", "url": receiver.url})
        receiver.gate.clear()
        refund(first.admin, 0)
        begun = receiver.wait_for(1)
        # Made while the first message is in hand, so they are one burst on a machine of any speed.
        calls = [refund(first.admin, amount)["id"] for amount in range(1, 21)]
        first.kill()
        receiver.gate.set()
        servers = [start_server(beside=first) for _ in range(2)]

        def sent_count():
            return servers[0].admin.get("/api/v1/notifications").json()["items"][0]["sent_count"]

        wait_until(lambda: sent_count() == 2, 70)
        for server in servers:
            server.stop()
        _, *repeats, burst = receiver.received
    assert {each.headers["webhook-id"] for each in repeats} == {begun.headers["webhook-id"]}
    assert [item["call_id"] for item in burst.json["data"]["items"]] == calls
