import pytest


def pay(client, amount=1, tool="pay", **more):
    return client.post(
        "/api/v1/calls", json={"tool": tool, "arguments": {"amount": amount}, "wait": 5} | more
    )


def test_a_rule_is_tried_added_changed_and_removed(bank):
    admin, agent = bank.admin, bank.client(name="ruled")
    large = pay(agent, 500).json()
    pay(agent, 5)
    draft = {"effect": "ask", "caller": "ruled", "test": "args.amount > 100", "reason": "Too much."}
    replay = admin.post("/api/v1/rules/what-if", json={"rule": draft, "last": 2}).json()
    assert replay["summary"] == "Of the last 2 calls, 1 more would have been held."
    assert [(call["id"], call["before"], call["after"]) for call in replay["calls"]] == [
        (large["id"], "run", "held")
    ]

    rule = admin.post("/api/v1/rules", json=draft | {"seconds": 600}).json()
    assert pay(agent, 500, wait=0).json()["rule"] == rule["text"] == "ask for ruled when args.amount > 100"
    changed = admin.patch(f"/api/v1/rules/{rule['id']}", json={"effect": "deny"}).json()
    assert (changed["test"], changed["expires_at"][:19]) == (rule["test"], rule["expires_at"][:19])
    assert pay(agent, 501).json()["detail"] == "A rule denies this call: Too much."
    assert changed in admin.get("/api/v1/rules").json()["items"]
    assert [admin.delete(f"/api/v1/rules/{rule['id']}").status_code for _ in range(2)] == [200, 404]


def test_a_held_call_can_be_allowed_for_its_run(bank):
    agent = bank.client()
    card = pay(agent, tool="wire", run_id="r1", wait=0).json()
    assert bank.admin.post(f"/api/v1/calls/{card['id']}/allow", json={"span": "run"}).status_code == 201
    assert pay(agent, 2, "wire", run_id="r1").json()["result"] == 2


def test_an_agent_sees_what_is_left_of_its_own_limits_only(bank):
    for name in ("own", "theirs"):
        bank.admin.put(f"/api/v1/budgets/{name}", json={"period": "run", "max_cost": 0.25})
    bank.client(rate_limit="5/hour")
    agent = bank.client(name="frugal", budget="own", rate_limit="10/hour")
    assert [pay(agent, run_id="r1").status_code for _ in range(3)] == [200, 200, 429]
    [budget] = agent.get("/api/v1/budgets?run_id=r1").json()["items"]
    assert budget["spending"] == [
        {"run_id": "r1", "calls": 2, "cost": 0.2, "calls_left": None, "cost_left": 0.05}
    ]
    keys = [use for use in agent.get("/api/v1/rate-limits").json()["items"] if use["kind"] == "key"]
    assert [(use["name"], use["left"]) for use in keys] == [("frugal", 8)]
    assert agent.get("/api/v1/budgets/theirs").status_code == 404
    assert bank.admin.post("/api/v1/budgets/own/reset?run_id=r1").json()["spending"][0]["cost_left"] == 0.25
    assert [bank.admin.delete(f"/api/v1/budgets/{name}").status_code for name in ("own", "theirs")] == [
        422,
        204,
    ]


def test_a_rate_limit_says_when_to_come_back(bank):
    agent = bank.client(rate_limit="1/hour")
    pay(agent)
    assert 3500 < int(pay(agent).headers["Retry-After"]) <= 3600


@pytest.mark.parametrize("role", ["agent", "approver"])
def test_only_an_operator_changes_rules_and_budgets(bank, role):
    client = bank.client(role)
    replies = [
        client.post("/api/v1/rules", json={"effect": "allow"}),
        client.patch("/api/v1/rules/1", json={}),
        client.delete("/api/v1/rules/1"),
        client.post("/api/v1/calls/1/allow", json={"span": "hour"}),
        client.put("/api/v1/budgets/b", json={"period": "day", "max_calls": 1}),
        client.post("/api/v1/budgets/b/reset"),
        client.delete("/api/v1/budgets/b"),
    ]
    assert {reply.status_code for reply in replies} == {403}
    reads = [
        client.get("/api/v1/rules"),
        client.post("/api/v1/rules/what-if", json={"rule": {"effect": "ask"}}),
    ]
    assert {reply.status_code for reply in reads} == {403 if role == "agent" else 200}


@pytest.mark.parametrize(
    ("method", "path", "body", "complaint"),
    [
        ("POST", "rules", {"test": "true"}, "'effect' is required"),
        ("POST", "rules", {"effect": "deny", "tests": "true"}, "'tests' is not a known field"),
        ("POST", "rules", {"effect": "deny", "tool": 5}, "'tool'"),
        ("POST", "rules/what-if", {}, "needs a draft"),
        ("POST", "rules/what-if", {"rule": {}}, "'effect' is required"),
        ("POST", "rules/what-if", {"rule": {"effect": "ask"}, "last": 10**6}, "1 to 10,000"),
        ("DELETE", f"rules/{10**30}", None, "There is no rule"),
        ("PUT", "budgets/b", {"period": "day"}, "needs a cap"),
        ("POST", "budgets/nothing/reset", None, "no budget named 'nothing'"),
    ],
)
def test_a_faulty_request_is_told_its_fault(bank, method, path, body, complaint):
    reply = bank.admin.request(method, f"/api/v1/{path}", json=body)
    assert reply.is_client_error
    assert complaint in reply.json()["detail"]
