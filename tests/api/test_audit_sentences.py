"""The sentences of events that really happened. Each test does things through a door, and reads the trail."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.desk import plugin
from tests.support.receivers import Receiver
from tests.support.servers import PASSWORD
from tests.support.upstreams.fakes import spec
from tests.support.waiting import wait_until
from toolhub.core.history.sentences.telling import UNKNOWN
from toolhub.core.policy.callers import local_caller


@pytest.fixture
def ann(hub, api):
    hub.provide("plugin:desk", plugin.tools)
    return api("admin", name="ann")


@pytest.fixture
def told(ann):
    def told():
        entries = ann.get("/api/v1/audit", params={"limit": 1000}).json()["items"]
        return [each["sentence"] for each in entries]

    yield told
    assert [each for each in told() if UNKNOWN in each] == []


@pytest.fixture
def do(ann, told):
    """Send a request, and check that it adds each of these sentences to the trail."""

    def do(request, *sentences, by=ann, **body):
        method, path = request.split()
        earlier = len(told())
        reply = by.request(method, f"/api/v1/{path}", json=body)
        assert reply.is_success, reply.text
        added = told()[:-earlier]
        assert [each for each in sentences if each not in added] == [], added
        return reply.json() if reply.content else None

    return do


def test_tools_and_namespaces(do):
    do("PATCH tools/refund", "ann switched off refund for an hour", enabled=False, seconds=3600)
    do("PATCH tools/refund", "ann switched on refund", enabled=True)
    do(
        "PATCH tools/echo",
        "ann changed echo: its time limit is now 2 minutes (was a minute)",
        timeout=120,
    )
    do(
        "PATCH tools/echo",
        "ann changed echo: its number of failures that trip the breaker is now 5 (was 3)",
        breaker={"failure_threshold": 5},
    )
    added = do("POST tools/echo/conditions", "ann made echo available only when “false”", expression="false")
    condition = f"tools/echo/conditions/{added['id']}"
    do(f"PUT {condition}", "ann changed a condition of echo from “false” to “true”", expression="true")
    do(f"DELETE {condition}", "ann removed the condition “true” from echo")
    do("POST namespaces", "ann made the namespace shop", name="shop")
    do("PATCH namespaces/shop", "ann switched off the namespace shop", enabled=False)
    do("PATCH namespaces/shop", "ann switched on the namespace shop", enabled=True)
    asks = "ann made the namespace shop ask for approval of writes (was nothing)"
    do("PATCH namespaces/shop", asks, ask="writes")
    do("DELETE namespaces/shop", "ann removed the namespace shop")
    do("POST pause", "ann paused all tools: “A drill”", reason="A drill")
    do("DELETE pause", "ann resumed all tools")


def test_approvals_and_runs(do, api):
    bot = api("agent", name="bot")

    def ask(order):
        asked = "bot asked to call refund for cy (stated): “This tool requires approval.”"
        call = {"tool": "refund", "arguments": {"order": order, "amount": 1, "card": "4111"}, "wait": 0}
        return "calls/" + do("POST calls", asked, by=bot, user="cy", run_id="chat", **call)["id"]

    call = "bot's call to refund for cy (stated)"
    do(f"POST {ask('A')}/deny", f"ann denied {call}: “No”", reason="No")
    do(f"POST {ask('B')}/reveal", "ann looked at the secrets in bot's call to refund")
    run = do("GET runs")["items"][0]["id"]
    do(f"POST runs/{run}/stop", "ann stopped bot's run chat, which cancelled 1 waiting call")
    do(f"DELETE runs/{run}/stop", "ann let bot's run chat go on")
    do(f"POST {ask('C')}/approve", f"ann edited and approved {call}", arguments={"order": "B", "amount": 2})


def test_a_breaker(do, ann, told, advance):
    def call(fail):
        ann.post("/api/v1/calls", json={"tool": "flaky", "arguments": {"fail": fail}})

    def trip():
        for _ in range(3):
            call(fail=True)

    trip()
    assert told()[0] == "The breaker of flaky tripped (open): “RuntimeError: <b>the line is down</b>”"
    moved = "ann moved the next trial call of flaky, whose breaker was tripped (open)"
    do("PATCH tools/flaky", moved, breaker={"reset_timeout": 300})
    advance(301)
    for _ in range(2):
        call(fail=False)
    assert told()[:2] == [
        "The breaker of flaky became healthy (closed) again",
        "The breaker of flaky began recovering (half-open), with one trial call at a time",
    ]
    trip()
    do("POST breakers/flaky/reset", "ann reset the breaker of flaky to healthy (closed)")


def test_rules_budgets_and_states(do, told):
    rule = do("POST rules", effect="ask", tool="refund", approvers=["finance"])["id"]
    assert told()[0] == f"ann added rule {rule}: ask 1 person from finance about refund"
    do(f"PATCH rules/{rule}", effect="deny", approvers=[])
    assert told()[0] == (
        f"ann changed rule {rule} (“deny refund”): its effect is now deny (was ask), "
        "and its list of groups that sign off is now none (was finance)"
    )
    do(f"DELETE rules/{rule}", f"ann removed rule {rule}: deny refund")
    do("PUT budgets/day", "ann made the budget day, of 5 calls for each day", period="day", max_calls=5)
    raised = "ann changed the budget day: its cap on calls is now 9 (was 5)"
    do("PUT budgets/day", raised, period="day", max_calls=9)
    do("POST calls", tool="echo", budget_id="day")
    do("POST budgets/day/reset", "ann reset the budget day, which had counted 1 call and a cost of 0")
    do("DELETE budgets/day", "ann removed the budget day, of 9 calls for each day")
    do("POST states", "ann saved the state calm: “Before”", name="calm", note="Before")
    do("PATCH tools/echo", enabled=False)
    do("POST states/calm/restore", "ann restored the state calm, which made 1 change")
    do("DELETE states/calm", "ann deleted the saved state calm")


def test_an_expired_rule_and_a_script_that_a_rule_allows(do, told, advance, call):
    end = (timezone.now() + timedelta(hours=1)).isoformat()
    old = do("POST rules", effect="deny", tool="refund", expires_at=end)["id"]
    advance(26 * 3600)
    cleared = f"The expired rule {old} was cleared away: deny refund"
    new = do("POST rules", cleared, effect="allow", tool="held", caller="nightly")["id"]
    call({}, "echo", local_caller("script:nightly", "nightly"))
    assert f"A script first called as nightly, a name that rule {new} allows" in told()


@pytest.mark.slow
def test_a_script_with_a_tool_that_is_named_like_a_served_one(server):
    server.script(
        "import toolhub\n"
        "hub = toolhub.open()\n"
        "hub.withdraw('builtin')\n"
        "hub.tools.register(toolhub.Tool('file_read', '', None, lambda arguments: 1))\n"
    )
    [entry] = server.admin.get("/api/v1/audit?kind=tool:clashed").json()["items"]
    assert entry["sentence"].startswith("Two tools have the name file_read: “The script ")


def test_keys_and_people(do, told, cli):
    made = "ann made the key bot with the role agent, limited to desk"
    do("POST keys", made, name="bot", role="agent", namespaces=["desk"])
    changed = "ann changed the key bot: its wait for an approval is now 10 seconds (was 25 seconds)"
    do("PATCH keys/bot", changed, hold_seconds=10)
    do("PATCH keys/bot", "ann switched off the key bot: “A loop”", enabled=False, reason="A loop")
    do("PATCH keys/bot", "ann switched on the key bot", enabled=True)
    do("DELETE keys/bot", "ann revoked the key bot for good")
    cli("user", "create", "bob", "--role", "viewer", "--password-stdin", input=PASSWORD)
    assert told()[0].endswith("(command line) added bob with the role viewer")
    promoted = "ann changed the account of bob: their role is now approver (was viewer)"
    do("PATCH people/bob", promoted, role="approver")
    do("PATCH people/bob", "ann suspended bob", active=False)
    do("PATCH people/bob", "ann ended the suspension of bob", active=True)


@pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")  # Apprise imports it
def test_a_destination(do):
    with Receiver() as receiver:
        added = "ann added the destination team, to be told of waiting calls"
        do("POST notifications", added, name="team", url=receiver.url, topics=["approval"])
        do("POST notifications/team/test", "ann sent a test to team, which arrived")
        do("PATCH notifications/team", "ann gave the destination team a new address", url=f"{receiver.url}2")
        do("DELETE notifications/team", "ann removed the destination team")


def test_a_plugin(do, ann, told, save, scan, shop_source):
    file = save("more/shop.py", shop_source())
    folder = str(file.parent)
    do("POST plugin-paths", f"ann added {folder} to the places where plugins are found", path=folder)
    assert "The tool ask arrived in the namespace shop" in told()
    do("POST plugin-paths", f"ann had the hub look for new plugins in {folder}", path=folder)
    do("PATCH plugins/shop", "ann switched off the plugin shop", enabled=False)
    do("POST plugins/shop/unload", "ann unloaded the plugin shop")
    do("POST plugins/shop/reload", "ann reloaded the plugin shop")
    save("more/shop.py", shop_source(approval=True))
    scan()
    assert "The code of ask changed: it now asks for approval" in told()
    save("more/shop.py", shop_source(name="till", approval=True))
    scan()
    assert "The plugin shop was renamed till" in told()
    file.unlink()
    scan()
    assert "The file of the plugin till disappeared, with 1 tool (ask)" in told()
    do("DELETE plugins/till", "ann removed the settings that were kept for the plugin till")
    do("DELETE tools/ask", "ann had the hub forget ask and its settings")
    ann.delete("/api/v1/plugin-paths", params={"path": folder})
    assert f"ann removed {folder} from the places where plugins are found" in told()


def test_an_upstream(do, told, desk, fake):
    server = fake("work", http=True)
    url = server.target.url
    offered = "The upstream up offered 1 new or changed tool (up__work)"
    do("POST upstreams", f"ann added the upstream up, at {url}", offered, name="up", url=url)
    server.offer(spec("work", description="Another thing."))
    held = "The upstream up added or changed 1 tool (up__work), which someone must review"
    do("POST upstreams/up/reconnect", "ann had the hub connect to the upstream up afresh", held)
    accepted = "ann accepted the changes to 1 tool (up__work) of the upstream up"
    do("POST upstreams/up/accept", accepted, tools=desk.held())
    server.stop()
    do("POST upstreams/up/reconnect")
    wait_until(
        lambda: any(each.startswith("The hub could not connect to the upstream up: “") for each in told())
    )
    do("DELETE upstreams/up", "ann removed the upstream up")
