import json

import pytest

from tests.hooks.events import AGENTS, shell, use

FREE = ["git status", "git diff --stat HEAD~1 -- src", "git log --oneline -5 | head -3", "pwd && ls -la src"]
ASKED = [
    *("git status; rm -rf x", "git status && rm x", "git status\nrm x", "git status | sh", "git status &"),
    *("git status $(rm x)", "git status `rm x`", "git status > x", "GIT_PAGER=x git status"),
    *("git", "git push", "git -c core.pager=x log", "git diff --output=x", "git diff --outp x", "./ls"),
    *("cat /etc/passwd", "cat ../x", "cat ~/x", "cat .e''nv", r"cat .e\nv", "cat .e*", "env", ""),
]
DENIED = ["cat .env", "cat a/.env.local", "rm x; cp .ENV y", "ls ~/.ssh", "echo $TOOLHUB_KEY"]


@pytest.fixture
def fate(hooks, cli):
    """What the policy makes of a use."""
    policy = cli("hook", "policy").stdout
    hooks.admin.post("/api/v1/state", content=policy).raise_for_status()

    def fate(use):
        reason = hooks.denial(use)
        return "free" if reason is None else "asked" if "waiting for approval" in reason else "denied"

    return fate


def test_plain_reading_commands_are_free_secrets_are_denied_and_the_rest_asks(fate):
    expected = dict.fromkeys(FREE, "free") | dict.fromkeys(ASKED, "asked") | dict.fromkeys(DENIED, "denied")
    assert {line: fate(shell("claude-code", line)) for line in expected} == expected
    for agent in AGENTS:
        lines = ["git status", "git status; rm -rf x", "cat .env"]
        assert [fate(shell(agent, line)) for line in lines] == ["free", "asked", "denied"]


def test_reads_are_free_and_edits_ask_unless_the_file_holds_secrets(fate):
    cases = [
        ("Read", {"file_path": "/project/a.py"}, "free"),
        ("Read", {"file_path": "/project/.env.example"}, "free"),
        ("Grep", {"pattern": "process.env"}, "free"),
        ("Read", {"file_path": "/project/.env"}, "denied"),
        ("read_many_files", {"include": ["a.py", "a/.env"]}, "denied"),
        ("read_many_files", {"include": [".env", "a.py"]}, "denied"),
        ("mcp__sheets__append", {"cells": ["a"] * 12_000}, "free"),
        ("Write", {"file_path": "/project/.env", "content": ""}, "denied"),
        ("Write", {"file_path": "/project/.gitignore", "content": ".env"}, "asked"),
        ("apply_patch", {"command": "git status"}, "asked"),
        ("PowerShell", {"command": "git status"}, "asked"),
    ]
    assert [fate(use("claude-code", tool, sent)) for tool, sent, _ in cases] == [each[2] for each in cases]


def test_it_governs_one_app_and_leaves_the_hubs_other_settings(hooks, cli, api):
    hooks.rule("deny", caller="intern")
    for _ in range(2):
        policy = cli("hook", "policy", "--app", "laptops").stdout
        hooks.admin.post("/api/v1/state", content=policy).raise_for_status()
    assert "coding" not in policy
    assert len(hooks.admin.get("/api/v1/rules").json()["items"]) == 1 + len(json.loads(policy)["rules"])

    assert hooks.denial(shell("codex", "rm .env")) is None
    hooks.laptop = api("agent", app="laptops")
    assert "secrets" in hooks.denial(shell("codex", "rm .env"))
    assert "waiting" in hooks.denial(shell("codex", "rm x"))
    assert hooks.denial(shell("codex", "ls")) is None


def test_its_tools_are_known_before_their_first_use_and_a_typo_is_not(hooks, cli):
    policy = cli("hook", "policy").stdout
    hooks.admin.post("/api/v1/state", content=policy).raise_for_status()
    checked = hooks.admin.post("/api/v1/state?check=true", content=policy).json()
    assert (checked["matches"], checked["notes"]) == (True, [])
    misspelt = hooks.admin.post("/api/v1/state?check=true", content=policy.replace("__Edit", "__Edti"))
    assert misspelt.json()["unknown"] == ["tool 'coding__Edti'"]


def test_a_rule_can_guard_a_shell_before_its_first_use(hooks):
    hooks.rule("deny", tool="coding__Bash")
    assert "A rule denies" in hooks.denial(shell("claude-code", "ls"))
