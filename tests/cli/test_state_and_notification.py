import json

import pytest

from tests.support.receivers import Receiver
from toolhub import Tool


@pytest.fixture
def run(cli):
    return lambda *words, input=None: cli(*words, input=input).stdout


def test_states_are_exported_imported_saved_compared_and_restored(hub, run, tmp_path):
    hub.tools.register(Tool("refund", execute=lambda arguments: None))
    assert run("state", "save", "calm", "--note", "All on") == "Saved 'calm': no overrides.\n"
    hub.tools.disable("refund")
    (tmp_path / "night.json").write_text(run("state", "export"), "utf-16")
    assert run("state", "diff", "calm").split()[5:] == [
        "tool",
        "refund",
        "enabled",
        "on",
        "(as",
        "declared)",
        "off",
    ]
    assert "To undo it: toolhub state restore auto-" in run("state", "restore", "calm")

    assert "This would make 1 change." in run("state", "import", "night.json", "--dry-run")
    assert hub.tools.is_enabled("refund")
    assert json.loads(run("state", "import", "night.json", "--json"))["summary"] == "Made 1 change."
    assert "tool,refund,false" in run("state", "export", "--csv")

    run("state", "delete", "calm")
    notes = [each["note"] for each in json.loads(run("state", "list", "--json"))["items"]]
    assert notes == ["Before night.json was imported", "Before calm was restored"]


def test_a_destination_is_added_tested_changed_and_removed(run):
    with Receiver() as receiver:
        assert "whsec_" in run(
            "notification", "add", "team", "-", "--kind", "webhook", input=f"{receiver.url}\n"
        )
        assert run("notification", "test", "team") == "The test reached 'team'.\n"
        assert receiver.received[0].json["type"] == "test"
    run("notification", "change", "team", "--topic", "breaker")
    run("notification", "disable", "team")
    assert run("notification", "list").splitlines()[1].split()[:4] == [
        "team",
        f"http://{receiver.host}/…",
        "breaker",
        "no",
    ]
    run("notification", "remove", "team")
    assert json.loads(run("notification", "list", "--json")) == {"items": []}


@pytest.mark.slow
def test_a_server_starts_without_importing_apprise(project):
    assert (
        project.script("import sys, toolhub.asgi, toolhub.urls; print('apprise' in sys.modules)").stdout
        == "False\n"
    )
