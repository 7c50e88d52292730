"""Tool commands with several names and patterns."""

import json

import pytest

from toolhub.core.errors import InvalidInputError, UnknownToolError


@pytest.fixture(autouse=True)
def tools(hub, register):
    for name in ("git_log", "git_push", "other"):
        register(name, namespace="code")


def overrides(hub):
    return {name: dict(hub.catalog.tools[name].overrides) for name in ("git_log", "git_push", "other")}


def test_settings_are_set_and_reset_on_many(hub, cli):
    cli("tool", "set", "git_p*", "other", "access=write", "priority=3")
    cli("tool", "reset", "other", "git_push", "priority")
    assert overrides(hub) == {"git_log": {}, "git_push": {"access": "write"}, "other": {"access": "write"}}
    with pytest.raises(InvalidInputError, match="Did you mean 'access'"):
        cli("tool", "reset", "other", "acess")
    with pytest.raises(UnknownToolError, match="No tool matches the pattern 'svn_"):
        cli("tool", "disable", "other", "svn_*")
    assert hub.tools.is_enabled("other")
    changed = json.loads(cli("tool", "disable", "git_*", "--for", "1h", "--json").stdout)["items"]
    assert [(each["name"], bool(each["until"])) for each in changed] == [
        ("git_log", True),
        ("git_push", True),
    ]


def test_presets_and_a_namespaces_ask(cli):
    assert "asks for writes. Its tools: 3 Ask." in cli("namespace", "ask", "code", "writes").stdout
    assert cli("tool", "preset", "free", "git_log").stdout.startswith("git_log is Free (someone chose that")
    assert "access is read, and it is Free." in cli("tool", "set", "git_push", "access=read").stdout
    with pytest.raises(InvalidInputError, match="not 'access'"):
        cli("tool", "set", "git_log", "git_push", "access")
    cli("namespace", "disable", "code")
    assert "other is still Never (its namespace" in cli("tool", "preset", "ask", "o*").stdout


def test_many_are_forgotten(hub, cli):
    for name in ("git_log", "git_push"):
        hub.tools.unregister(name)
    assert cli("tool", "forget", "git_*").stdout.count("Forgot") == 2


def test_every_built_in_tool_says_whether_it_writes(cli):
    rows = [line.split() for line in cli("tool", "list").stdout.splitlines()]
    assert rows[0][4:6] == ["ACCESS", "PRESET"]
    assert {row[4] for row in rows if row[1] == "builtin"} == {"read", "write"}


@pytest.mark.parametrize(
    ("noun", "headings", "cell"),
    [
        ("tool", "TOOL NAMESPACE APPROVAL BREAKER ACCESS PRESET STATE", (3, "closed")),
        ("breaker", "TOOL STATE FAILURES PROBE IN LAST ERROR", (1, "closed")),
        ("key", "LAST USED EXPIRES REVOKED", (0, "bot")),
        ("audit", "WHEN WHO WHAT NAME CHANGE", (2, "UTC")),
    ],
)
def test_lists_keep_the_released_columns_for_scripts_that_split_them(cli, key, noun, headings, cell):
    key("bot")
    first, second, *_ = map(str.split, cli(noun, "list").stdout.splitlines())
    assert headings in " ".join(first)
    assert second[cell[0]] == cell[1]
