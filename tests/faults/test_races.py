from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.bank import SOURCE
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def pair(bank, module_servers):
    return bank, module_servers(beside=bank)


@pytest.mark.parametrize(
    ("limit", "code"), [("tool", "rate_limited"), ("key", "rate_limited"), ("budget", "budget_exhausted")]
)
def test_two_processes_racing_for_a_limit_of_100_admit_exactly_100(pair, limit, code):
    first = pair[0]
    first.admin.patch("/api/v1/tools/ticket", json={"rate_limit": "100/day" if limit == "tool" else None})
    first.admin.put("/api/v1/budgets/race", json={"period": "run", "max_calls": 100})
    key = first.client(
        **{"tool": {}, "key": {"rate_limit": "100/day"}, "budget": {"budget": "race"}}[limit]
    ).key
    clients = [server.client_for(key) for server in pair]

    def send(number):
        reply = clients[number % 2].post(
            "/api/v1/calls", json={"tool": "ticket", "arguments": {"limit": limit}}
        )
        return number % 2, reply.json().get("code", "ran")

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(send, range(150)))
    assert Counter(answer for _, answer in answers) == {"ran": 100, code: 50}
    assert {server for server, answer in answers if answer == "ran"} == {0, 1}
    assert len((first.folder / f"{limit}.log").read_text()) == 100


def test_a_rule_holds_at_once_in_another_process(pair):
    first, second = pair
    client = second.client_for(first.client(name="at once").key)
    for _ in range(10):
        rule = first.admin.post("/api/v1/rules", json={"effect": "deny", "caller": "at once"}).json()
        assert (
            client.post("/api/v1/calls", json={"tool": "pay", "arguments": {"amount": 1}}).status_code == 403
        )
        first.admin.delete(f"/api/v1/rules/{rule['id']}")
        assert (
            client.post("/api/v1/calls", json={"tool": "pay", "arguments": {"amount": 1}}).status_code == 200
        )


@pytest.mark.slow
def test_timers_and_spent_limits_outlive_a_killed_server(start_server):
    server = start_server({"bank.py": SOURCE})
    client = server.client(rate_limit="1/day")
    pay = {"tool": "pay", "arguments": {"amount": 1}}
    assert client.post("/api/v1/calls", json=pay).status_code == 200
    server.cli("tool", "disable", "wire", "--for", "1h")
    server.cli("tool", "disable", "pay", "--for", "2s")
    server.kill()
    server.start()
    wait_until(lambda: server.admin.get("/api/v1/tools/pay").json()["enabled"])
    assert server.admin.get("/api/v1/tools/wire").json()["enabled"] is False
    assert client.post("/api/v1/calls", json=pay).json()["code"] == "rate_limited"
