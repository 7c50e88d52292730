import json
import shlex

import pytest


@pytest.fixture
def toolhub(cli, register):
    register(rate_limit="5/hour", cost=1.5)

    def run(line):
        return cli(*shlex.split(line)).stdout

    return run


def test_rules_are_tried_and_kept_from_the_command_line(hub, toolhub, call):
    large = call({"amount": 500})
    tried = toolhub("rule add ask --tool work --when 'args.amount > 100' --dry-run")
    assert "1 more would have been held" in tried
    assert large.id in tried
    assert "There are no rules" in toolhub("rule list")
    rule_id = json.loads(toolhub("rule add ask --tool work --for 1h --json"))["id"]
    changed = toolhub(f"rule change {rule_id} effect=deny run_id=7 test=true expires_at=null")
    assert changed == f"Changed rule {rule_id}: deny work in run 7 when true\n"
    assert call(run_id="7").error_code == "forbidden"
    assert json.loads(toolhub(f"rule remove {rule_id} --dry-run --json"))["counts"] == {"run": 1}
    toolhub(f"rule remove {rule_id}")
    assert json.loads(toolhub("rule list --json")) == {"items": []}


def test_a_held_calls_like_is_allowed(toolhub, register, call):
    register(requires_approval=True)
    toolhub(f"rule allow {call(run_id='r1').id} --run")
    assert call({"n": 1}, run_id="r1").status == "succeeded"


def test_budgets_and_rate_limits_show_what_is_left(toolhub, call):
    toolhub("budget set team --per run --max-calls 1000 --max-cost 10")
    call(budget_id="team", run_id="r1")
    assert "999 of 1,000 calls, 8.5 of 10 cost in run r1" in toolhub("budget list")
    assert toolhub("budget rates").split()[-4:] == ["tool", "work", "5/hour", "4"]
    assert "10 of 10 cost" in toolhub("budget reset team --run-id r1")
    toolhub("budget remove team")
    assert "There are no budgets" in toolhub("budget list")
