import pytest

from tests.support.models import ScriptedModel
from tests.support.servers import TOOLHUB

pytestmark = pytest.mark.slow


def test_the_agent_commands_use_the_hubs_tools(till):
    status = till.cli_json("agent", "status")
    assert {"file_read", "select"} <= set(status["tools"])
    assert (status["offered"][0], "select" in status["offered"]) == ("orders.find", False)

    with ScriptedModel("openai") as model:
        model.says([("pay", {})], "Paid\x1b[2J.")
        command = [*TOOLHUB, "agent", "run", "Pay", "--base-url", model.url]
        with till.started(command) as run:
            call_id = run.stderr.readline().split()[-1]
            till.admin.post(f"/api/v1/calls/{call_id}/approve").raise_for_status()
            assert run.communicate() == ("Paid\\x1b[2J.\n", "pay: succeeded\n")
