import json
import re
from pathlib import Path

from toolhub.runtime.controls import rules

ONLY_GIT = 'commands(args.command).all(c, c[0] == "git" && c[1] in ["status", "diff", "log"])'
NOT_PLAIN = ["", "git status $(rm x)", "git status >x", "A=1 git status", "git status\0; rm x", None, ["git"]]


def test_an_allow_passes_only_the_commands_that_it_names(hub, operator, register, call):
    register(requires_approval=True)
    for test in (ONLY_GIT, '!commands(args.command).exists(c, c[0] != "ls") || has(args.other)'):
        rules.add_rule(hub.database, operator, {"effect": "allow", "test": test})
    for line in ("git status", "git diff && git 'log' -3", "ls"):
        assert call({"command": line}).status == "succeeded", line
    for line in ("git status; rm -rf x", "git", "git status | git", *NOT_PLAIN):
        assert call({"command": line}).status == "pending", line


def test_a_line_that_is_not_plain_matches_deny_and_ask(hub, operator, register, call):
    test = 'has(args.other) || commands(args.command).exists(c, c[0] == "rm")'
    for effect, status in (("deny", "refused"), ("ask", "pending")):
        register(effect)
        rules.add_rule(hub.database, operator, {"effect": effect, "tool": effect, "test": test})
        assert {call({"command": line}, effect).status for line in ('ls; r""m x', *NOT_PLAIN)} == {status}
        assert call({"command": "echo 'a; rm x'"}, effect).status == "succeeded"
        told = call({"command": "echo hunter2 >x"}, effect)
        assert "it has a redirection, which counts as a match" in told.hold_reason + told.error_message


def test_the_manuals_rule_finds_an_env_file_at_any_depth(cli, register, call):
    register()
    manual = (Path(__file__).parents[3] / "docs" / "rules.md").read_text()
    assert (
        cli("rule", "add", "deny", "--when", re.search("rule add deny --when '(.*?)'", manual)[1]).exit_code
        == 0
    )
    for arguments in (
        {"paths": ["a/.env"]},
        {"edits": [{"n": 1, "to": ".env"}]},
        {"files": {"a/.env": "A=1"}},
    ):
        assert call(arguments).error_code == "forbidden"
    assert call({"paths": ["a/.envoy", None, 1.5, True, {}]}).status == "succeeded"


def test_the_functions_work_in_what_if_why_and_the_editor(api, cli, admin, register, call):
    register()
    for paths in (["/srv/a"], ["/srv/a", "/srv/../etc"], None):
        call({"paths": paths})
    rule = {"effect": "deny", "test": '!strings(args).all(s, within(s, "/srv"))'}
    client = api()
    assert "1 more" in client.post("/api/v1/rules/what-if", json={"rule": rule}).text
    assert "1 more" in admin.post("/rules/new/what-if/", rule).text
    assert client.post("/api/v1/rules", json=rule).status_code == 201
    assert "A rule denies" in cli("tool", "why", "work", json.dumps({"to": "/etc"})).stdout
