"""What an upstream comes into by its name."""

import json

import pytest

from tests.support.upstreams.fakes import spec
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.runtime.controls import keys, rules, tools
from toolhub.runtime.upstreams import controls as upstreams
from toolhub.runtime.upstreams import warnings


@pytest.fixture
def removed(hub, desk, fake):
    """An upstream `up` whose approvals were waived in three ways before it was removed."""
    server = fake(spec("wipe", annotations={"destructiveHint": True}), "read")
    desk.add(server)
    for rule in ({"tool": "up__wipe"}, {"namespace": "up"}, {"namespace": "up", "effect": "deny"}):
        rules.add_rule(hub.database, desk.admin, {"effect": "allow"} | rule)
    changes = {"up__wipe": {"requires_approval": False}, "up__read": {"namespace": "open", "priority": 3}}
    tools.change_tools(hub.database, desk.admin, changes)
    assert warnings.about_adding(hub.database, "up") == []
    upstreams.remove_upstream(hub, desk.admin, "up")
    return server


def test_old_waivers_are_named_with_the_keys_that_they_reach(hub, operator, removed):
    keys.create_key(hub.database, operator, {"name": "bot", "role": "agent", "namespaces": ["open"]})
    first, second = (rule.id for rule in hub.catalog.rules if rule.effect == "allow")
    assert warnings.about_adding(hub.database, "up") == [
        "Keys for the namespace open can call its tools at once: bot.",
        f"Earlier rules let its calls run without approval: rule {first} (allow up__wipe); "
        f"rule {second} (allow in up).",
        "By earlier settings, these tools need no approval, even if they destroy data: up__wipe.",
        "By earlier settings, these tools go into another namespace: up__read (open).",
    ]
    assert warnings.about_adding(hub.database, "u") == []
    asking = warnings.about_adding(hub.database, "up", ImportRecord(file="mcp.json", ask=["wipe"]))
    assert "need no approval" not in " ".join(asking)


def test_a_namespace_of_the_same_name_is_named_with_the_keys_that_can_call_it(hub, operator, shop_plugin):
    for name, role, namespaces in (
        ("till", "agent", ["shop"]),
        ("watcher", "viewer", ["shop"]),
        ("gone", "agent", ["shop"]),
        ("other", "agent", ["catalogue"]),
        ("everywhere", "agent", None),
    ):
        keys.create_key(hub.database, operator, {"name": name, "role": role, "namespaces": namespaces})
    keys.revoke_key(hub.database, operator, "gone")
    namespace, reached = warnings.about_adding(hub.database, "shop")
    assert "which are for refund, purge," in namespace
    assert reached.endswith("at once: till.")


def test_commands_warn_beside_their_json_and_go_ahead(cli, desk, removed, tmp_path):
    entry = {"command": removed.command[0], "args": removed.command[1:]}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"up": entry}}))
    assert "(allow up__wipe)" in cli("upstream", "import", "mcp.json", "--dry-run").stderr

    added = cli("upstream", "add", "up", "--json", "--env", "TOKEN=a-long-token", "--", *removed.command)
    assert ("(allow up__wipe)" in added.stderr, json.loads(added.stdout)["available"]) == (True, 2)

    removed.offer("wipe", "read", "more")
    replaced = cli("upstream", "add", "up", "--replace", "--", *removed.command)
    assert "deletes stored credentials, which cannot be brought back: TOKEN." in replaced.stderr
    assert "up__wipe (changed), up__more (new)." in cli("upstream", "auto-accept", "up").stderr
    assert (desk.held(), cli("upstream", "auto-accept", "up").stderr) == ({}, "")

    cli("upstream", "disable", "up")
    assert cli("upstream", "reconnect", "up").stdout == "Did not try 'up', which is switched off.\n"
