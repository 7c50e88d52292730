import json
import re
from pathlib import Path

import json5
import pytest

from toolhub import ToolhubError
from toolhub.core.upstreams.client_files import FILE_BYTES, read_client_file
from toolhub.core.upstreams.targets import Target

VS_CODE = """\
// Servers for this workspace
{
  "inputs": [{"type": "promptString", "id": "token"},],
  "servers": {
    /* a "comment" */
    "My Files": {"command": "npx", "args": ["${workspaceFolder}${/}docs", "a//b", 8080,], "envFile": ".env",
                 "env": {"DEBUG": true, "UNSET": null, "REGION": "${env:REGION}"},},
    "remote": {"type": "http", "url": "https://example.com/mcp", "headers": {"X-Key": "${input:token}"}},
  },
}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)

    def write(content, name):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    return write


@pytest.fixture
def read(write):
    def read(content, name="mcp.json", **inputs):
        return {entry.name: entry for entry in read_client_file(write(content, name), inputs)}

    return read


def one(**fields):
    return {"mcpServers": {"git": {"command": "serve"} | fields}}


def outcome(entry):
    """What becomes of three tools: those that are on, with a `?` where they need approval."""
    assert entry.target, entry.reason
    tools = filter(entry.record.allows, ("read", "delete", "delete.all"))
    return " ".join(tool + "?" * entry.record.asks(tool) for tool in tools) if entry.enabled else "off"


@pytest.mark.parametrize("saved", [VS_CODE.encode(), VS_CODE.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_vs_code_file_is_read_with_its_comments_commas_and_variables(read, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    (tmp_path / ".env").write_text("FROM_FILE=1\n")
    entries = read(saved, ".vscode/mcp.json", token="abc")

    assert entries["My-Files"].target == Target(
        transport="stdio",
        command=["npx", f"{tmp_path}/docs", "a//b", "8080"],
        env={"FROM_FILE": "1", "DEBUG": "true", "REGION": "north"},
        cwd=str(tmp_path),
    )
    assert entries["remote"].target == Target(url="https://example.com/mcp", headers={"X-Key": "abc"})


def test_other_clients_spellings_are_understood(read):
    servers = {
        "cursor": {"url": "https://example.com/sse"},
        "windsurf": {"serverUrl": "https://example.com/mcp", "disabled": True, "autoApprove": ["a"]},
        "cline": {"type": "streamableHttp", "url": "${NO_SUCH_URL:-https://example.com/sse}"},
        "bridge": {"command": "npx", "args": ["--header", "A:${AUTH}"], "env": {"AUTH": "abc"}},
    }
    for document in ({"mcpServers": servers}, {"editor.tabSize": 2, "mcp": {"servers": servers}}):
        entries = read(document)
        assert [(each.target.transport, each.enabled) for each in entries.values()] == [
            ("sse", True),
            ("http", False),
            ("http", True),
            ("stdio", True),
        ]
        assert entries["bridge"].target.command[-1] == "A:abc"


def test_an_entry_that_cannot_be_used_gives_its_reason(read):
    reasons = {
        "none of stdio, http and sse": {"type": "websocket", "url": "ws://example.com"},
        "--input key=VALUE": {"command": "a", "env": {"KEY": "${input:key}"}},
        "NO_SUCH_VARIABLE, which is not set": {"command": "${NO_SUCH_VARIABLE}"},
        "'args' should be a valid list": {"command": "a", "args": "b c"},
        "envFile cannot be read": {"command": "a", "envFile": "gone"},
        "needs a URL or a command": {},
        "not an object": "npx server",
        "NO_SUCH_TOKEN, which is not set": {"command": "a", "env": {"TOKEN": "$NO_SUCH_TOKEN"}},
        "needs a shell": {"command": "cd server && npm start"},
        "no closing quotation": {"command": "npx 'server"},
        "'excludeTools' should be a valid list": {"command": "a", "excludeTools": "delete"},
        "sandboxEnabled confines it": {"command": "a", "sandboxEnabled": True},
        "another environment": {"command": "a", "experimental_environment": "remote"},
        "'toolFilter' may restrict it": {"command": "a", "toolFilter": {"hide": ["delete"]}},
    }
    entries = read(
        {"mcpServers": {f"s{n}": each for n, each in enumerate(reasons.values())} | {"ok": {"command": "a"}}}
    )
    assert entries.pop("ok").target
    for reason, entry in zip(reasons, entries.values(), strict=True):
        assert (entry.target, reason in entry.reason) == (None, True), entry


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"servers": {\n"a": {} "b": {}}}', "not JSON: line 2"),
        (b'{"servers": {"a": {}, "a": {}}}', "Duplicate key"),
        (b"[" * 5000, "not JSON"),
        (b"", "is empty"),
        (b"[]", "does not hold an object"),
        (b'{"servers": []}', "servers in .*: should be an object"),
        (b'{"tools": {}}', 'no "mcpServers" or "servers"'),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b" " * (FILE_BYTES + 1), "limit of 512 KiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(read, content, cause):
    with pytest.raises(ToolhubError, match=cause):
        read(content)


ALL = "read delete delete.all"
CODEX = b"""\
model = "any"

[mcp_servers.git]
command = "serve"
args = ["--as", "${NAME}"]
env_vars = ["REGION", {name = "NO_SUCH_VARIABLE"}]
startup_timeout_sec = 20
enabled_tools = ["read", "delete", "delete.all"]
disabled_tools = ["delete.all"]
default_tools_approval_mode = "prompt"
tools.read.approval_mode = "approve"

[mcp_servers.docs]
url = "https://example.com/mcp"
enabled = false
bearer_token_env_var = "REGION"
http_headers = {X-Fixed = "1"}
env_http_headers = {X-Region = "REGION"}

[projects."/somewhere"]
trust_level = "trusted"
"""


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"excludeTools": ["delete"]}, "read delete.all"),
        ({"disabledTools": ["delete*"]}, "read"),
        ({"blocked_tools": ["read"], "disabledTools": ["delete"]}, "delete.all"),
        ({"includeTools": ["read(path)", "delete"], "excludeTools": ["delete"]}, "read"),
        ({"includeTools": ["read", "delete"], "allowedTools": ["delete", "delete.all"]}, "delete"),
        ({"includeTools": []}, ""),
        ({"includeTools": None, "excludeTools": [], "trust": True, "alwaysAllow": ["read"]}, ALL),
        ({"tools": ["read"]}, "read"),
        ({"tools": ["*"]}, ALL),
        (
            {"tools": {"read": {"enabled": False}, "delete": {"approval_mode": "prompt"}}},
            "delete? delete.all",
        ),
    ],
    ids=str,
)
def test_an_entry_narrows_its_tools(read, fields, expected):
    assert outcome(read(one(**fields))["git"]) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"permissions": {"deny": ["mcp__git__delete_all"], "ask": ["mcp__git__delete"]}}, "read delete?"),
        ({"permissions": {"deny": ["mcp__git"]}}, ""),
        ({"permissions": {"deny": ["mcp__*__del*"], "ask": ["*"]}}, "read?"),
        ({"permissions": {"deny": ["mcp__git__delete(path:/)"]}}, "read delete.all"),
        ({"permissions": {"deny": ["mcp__github", "mcp__gi__read", "Bash(*)", "read"]}}, ALL),
        ({"permissions": {"defaultMode": "dontAsk", "allow": ["mcp__git__read", "mcp__*"]}}, "read"),
        ({"permissions": {"defaultMode": "dontAsk", "allow": ["mcp__git"]}}, ALL),
        ({"permissions": {"deny": ["Mcp(*:delete*)", "Mcp(other:read)"]}}, "read"),
        ({"disabledMcpServers": ["git"]}, "off"),
        ({"disabledMcpjsonServers": ["git"], "enableAllProjectMcpServers": True}, "off"),
        ({"enabledMcpjsonServers": ["other"]}, "off"),
        ({"enabledMcpjsonServers": ["other"], "enableAllProjectMcpServers": True}, ALL),
        ({"deniedMcpServers": [{"serverCommand": ["serve"]}]}, "off"),
        ({"allowedMcpServers": []}, "off"),
        ({"allowedMcpServers": [{"serverName": "git"}, {"serverUrl": "https://example.com"}]}, ALL),
        ({"allowedMcpServers": [{"serverName": "git"}, {"serverCommand": ["other"]}]}, "off"),
        ({"mcp": {"excluded": ["Git"]}}, "off"),
        ({"mcp": {"allowed": ["other"]}}, "off"),
        ({"mcp": {"allowed": ["git"], "excluded": []}}, ALL),
        ({"allowMCPServers": ["other"]}, "off"),
        ({"admin": {"mcp": {"enabled": False}}}, "off"),
        ({"tools": {"exclude": ["mcp_git_read", "delete", "run_shell_command(rm)"]}}, "delete.all"),
        ({"excludeTools": ["git__read"]}, "delete delete.all"),
        ({"tools": {"core": ["read_file"], "confirmationRequired": ["mcp_git_read"]}}, "read?"),
        ({"chat.mcp.access": "none"}, "off"),
        ({"chat.tools.eligibleForAutoApproval": {"git/read": False}}, "read? delete delete.all"),
    ],
    ids=str,
)
def test_the_rest_of_the_file_narrows_a_server(read, settings, expected):
    assert outcome(read(one() | settings)["git"]) == expected


@pytest.mark.parametrize(
    ("pattern", "is_denied"),
    [
        ("https://MCP.example.com", True),
        ("*://*.example.com/v1/*", True),
        ("https://mcp.example.com/v2/*", False),
        ("https://example.com/*", False),
    ],
)
def test_a_server_is_denied_by_its_url(read, pattern, is_denied):
    servers = {"mcpServers": {"git": {"url": "https://mcp.example.com/v1/mcp?a=b"}}}
    assert read(servers | {"deniedMcpServers": [{"serverUrl": pattern}]})["git"].enabled != is_denied


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tools": {"sandbox": "docker"}}, "tools.sandbox in .* confines it"),
        ({"policyPaths": ["policies"]}, "names policies"),
        ({"permissions": {"deny": "mcp__git"}}, "permissions.deny in .*: should be a valid list"),
        ({"permissions": ["mcp__git"]}, "permissions in .*: should be an object"),
    ],
)
def test_a_restriction_that_cannot_be_kept_refuses_the_server(read, settings, cause):
    entry = read(one() | settings)["git"]
    assert entry.target is None
    assert re.search(cause, entry.reason)


@pytest.mark.parametrize(
    ("name", "beside", "settings", "expected"),
    [
        (".mcp.json", ".claude/settings.local.json", {"permissions": {"deny": ["mcp__git__d*"]}}, "read"),
        (".mcp.json", "home/.claude/settings.json", {"disabledMcpjsonServers": ["git"]}, "off"),
        (".cursor/mcp.json", ".cursor/cli.json", {"permissions": {"deny": ["Mcp(git:d*)"]}}, "read"),
        (".cursor/mcp.json", ".claude/settings.json", {"permissions": {"deny": ["*"]}}, ALL),
        (".vscode/mcp.json", ".vscode/settings.json", {"chat.mcp.access": "none"}, "off"),
        (
            ".gemini/settings.json",
            "home/.gemini/mcp-server-enablement.json",
            {"git": {"enabled": False}},
            "off",
        ),
        (
            ".gemini/settings.json",
            "home/.gemini/policies/a.toml",
            b'[[rule]]\nmcpName="git"\ndecision="deny"',
            "",
        ),
    ],
)
def test_the_clients_other_settings_files_narrow_it_too(read, write, name, beside, settings, expected):
    write(settings, beside)
    assert outcome(read(one(), name)["git"]) == expected


DENY = {"permissions": {"deny": ["mcp__git__d*", "Mcp(git:d*)"]}}
POLICY = b'[[rule]]\nmcpName="git"\ntoolName="d*"\ndecision="deny"'
GIT = b"[mcp_servers.git]\n"


@pytest.mark.parametrize("project", [None, "elsewhere"])
@pytest.mark.parametrize(
    ("name", "beside", "settings", "expected"),
    [
        ("alice/.claude.json", "alice/.claude/settings.json", DENY, "read"),
        ("config/.claude.json", "config/settings.json", DENY, "read"),
        ("alice/shop/.mcp.json", "alice/.claude/settings.json", DENY, "read"),
        ("alice/shop/.mcp.json", "alice/shop/.claude/settings.local.json", DENY, "read"),
        ("alice/.cursor/mcp.json", "alice/.cursor/cli-config.json", DENY, "read"),
        ("alice/shop/.cursor/mcp.json", "alice/.cursor/cli-config.json", DENY, "read"),
        ("alice/.gemini/settings.json", "alice/.gemini/policies/a.toml", POLICY, "read"),
        ("alice/shop/.gemini/settings.json", "alice/.gemini/policies/a.toml", POLICY, "read"),
        (
            "alice/.gemini/settings.json",
            "alice/.gemini/mcp-server-enablement.json",
            {"git": {"enabled": False}},
            "off",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_persons_settings_narrow_their_file(write, name, beside, settings, expected, project):
    write(settings, beside)
    (entry,) = read_client_file(write(one(), name), {}, project and write({}, f"{project}/a").parent)
    assert outcome(entry) == expected


def test_a_projects_settings_are_found_in_a_folder_that_the_environment_names(read, write, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(write(DENY, "claude/settings.json").parent))
    monkeypatch.setenv("CODEX_HOME", str(write(GIT + b"enabled = false", "codex/config.toml").parent))
    assert outcome(read(one(), "shop/.mcp.json")["git"]) == "read"
    assert outcome(read(GIT + b'command = "a"', "shop/.codex/config.toml")["git"]) == "off"


def test_only_the_persons_own_settings_grant(read, write):
    write({"permissions": {"defaultMode": "dontAsk"}}, "alice/work/shop/.claude/settings.json")
    write({"permissions": {"allow": ["mcp__git__read"]}}, "alice/.claude/settings.json")
    write(b"", "alice/.profile")
    for other in ("home", "alice/work"):
        write({"permissions": {"allow": ["mcp__git"]}}, f"{other}/.claude/settings.json")
    assert outcome(read(one(), "alice/work/shop/.mcp.json")["git"]) == "read"


def test_the_persons_settings_in_a_closed_folder_refuse_the_file(read, tmp_path, monkeypatch):
    def closed(real):
        def attempt(path, *args, **options):
            if path.parent in (tmp_path / "alice/.claude", tmp_path / "home/.claude"):
                raise PermissionError(13, "Permission denied")  # no mode stops root
            return real(path, *args, **options)

        return attempt

    for name in ("stat", "open"):
        monkeypatch.setattr(Path, name, closed(getattr(Path, name)))
    assert outcome(read(one(), "bob/.claude.json")["git"]) == ALL
    with pytest.raises(ToolhubError, match=r"settings\.json cannot be read: Permission denied"):
        read(one(), "alice/.claude.json")


@pytest.mark.parametrize("layer", ["home", "alice", "alice/shop"])
@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        (b'disabled_tools = ["delete"]', "read"),
        (b'enabled_tools = ["delete", "delete.all"]', "delete"),
        (b"enabled = false", "off"),
        (b'default_tools_approval_mode = "prompt"\ntools.delete.approval_mode = "approve"', "read? delete"),
        (b"[mcp_servers.other]\nenabled = false", "read delete"),
    ],
)
def test_codexs_other_layers_narrow_the_same_server(read, write, layer, setting, expected):
    write(GIT + setting, f"{layer}/.codex/config.toml")
    own = GIT + b'command = "a"\ndisabled_tools = ["delete.all"]\ntools.read.approval_mode = "approve"'
    assert outcome(read(own, "alice/shop/api/.codex/config.toml")["git"]) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (b"\n", ALL),
        (b"\xef\xbb\xbf// nothing yet\r\n/* nor\nhere */", ALL),
        (b'{"editor.tabSize": 2, "editor.tabSize": 4}', ALL),
        (b'/* a */ {"chat.mcp.access": "all", "chat.mcp.access": "none"} /* b */', "off"),
    ],
)
def test_settings_beside_a_file_are_read_as_the_editor_reads_them(read, write, settings, expected):
    write(settings, ".vscode/settings.json")
    assert outcome(read(one(), ".vscode/mcp.json")["git"]) == expected


def test_broken_settings_beside_a_file_refuse_it(read, write):
    write(b'// a\n{"chat.mcp.access": "none"', ".vscode/settings.json")
    with pytest.raises(ToolhubError, match=r"settings\.json is not JSON"):
        read(one(), ".vscode/mcp.json")


def test_settings_are_parsed_once_for_all_projects(read, write, tmp_path, monkeypatch):
    parsed, loads = [], json5.loads
    monkeypatch.setattr(json5, "loads", lambda text, **options: parsed.append(text) or loads(text, **options))
    write(DENY, "home/.claude/settings.json")
    projects = {str(tmp_path / name): {} for name in ("home", "shop", "blog")}
    assert outcome(read(one() | {"projects": projects}, "home/.claude.json")["git"]) == "read"
    assert len(parsed) == 1


def test_claude_codes_projects_bring_their_servers_folders_and_switches(read, write, tmp_path):
    shop, blog = str(tmp_path / "shop"), str(tmp_path / "blog")
    write({"permissions": {"deny": ["mcp__git__delete*"]}}, "shop/.claude/settings.json")
    projects = {
        shop: one(args=["."]) | {"disabledMcpjsonServers": ["git"], "history": ["x" * FILE_BYTES]},
        blog: {"mcpServers": {"drafts": {"command": "a"}}, "disabledMcpServers": ["search"]},
    }
    servers = {"git": {"command": "a"}, "search": {"command": "a"}}
    entries = read({"mcpServers": servers, "projects": projects}, "home/.claude.json")

    found = {name: (outcome(each), each.target.cwd) for name, each in entries.items()}
    home = str(tmp_path / "home")
    assert found == {
        "git": (ALL, home),
        "search": ("off", home),
        "git-shop": ("read", shop),
        "drafts": (ALL, blog),
    }
    assert f"projects.{blog}.disabledMcpServers" in entries["search"].record.off_because
    assert "projects.*.history" in entries["git"].record.ignored_in_file
    assert outcome(read(one(), "shop/.mcp.json")["git"]) == "off"


@pytest.mark.parametrize(
    "saved", [CODEX, b"\xef\xbb\xbf" + CODEX.replace(b"\n", b"\r\n")], ids=["plain", "Windows"]
)
def test_codexs_toml_is_read(read, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    git, docs = read(saved, ".codex/config.toml").values()

    command = ["serve", "--as", "${NAME}"]
    assert git.target == Target(
        transport="stdio", command=command, env={"REGION": "north"}, cwd=str(tmp_path)
    )
    assert (outcome(git), outcome(docs)) == ("read delete?", "off")
    assert (git.record.ignored, git.record.ignored_in_file) == (
        ["startup_timeout_sec"],
        ["model", "projects"],
    )
    assert docs.target.headers == {"X-Fixed": "1", "X-Region": "north", "Authorization": "Bearer north"}
    with pytest.raises(ToolhubError, match=r"not TOML: .* line 1"):
        read(b"[mcp_servers.git\n", "config.TOML")


def test_a_bare_variable_is_filled_in_but_not_in_a_password_or_a_script(read, monkeypatch):
    monkeypatch.setenv("TOKEN", "abc")
    env = {"A": "$TOKEN", "B": "Bearer $TOKEN", "C": "pa$TOKEN", "D": "$2b$10$x"}
    document = one(args=["--key=$TOKEN", "$LATER", "echo $TOKEN"], env=env)

    other, gemini = read(document)["git"].target, read(document, ".gemini/settings.json")["git"].target
    assert other.command[1:] == ["--key=abc", "$LATER", "echo $TOKEN"]
    assert other.env == env | {"A": "abc", "B": "Bearer abc"}
    assert (gemini.command[3], gemini.env["C"], gemini.env["D"]) == ("echo abc", "paabc", env["D"])


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npx -y 'my server'", ["npx", "-y", "my server"]),
        ("serve ${SPACED}", ["serve", "a b"]),
        ("my tools/serve", ["my tools/serve"]),
        ("/opt/My Tools/serve", ["/opt/My Tools/serve"]),
        (r"C:\Program Files\serve.exe", [r"C:\Program Files\serve.exe"]),
        ("/bin/sh -c 'a && b'", ["/bin/sh", "-c", "a && b"]),
    ],
)
def test_a_command_in_one_string_is_split_unless_it_is_a_path(read, write, monkeypatch, command, expected):
    monkeypatch.setenv("SPACED", "a b")
    write(b"", "my tools/serve")
    assert read(one(command=command, args=["last"]))["git"].target.command == [*expected, "last"]


def test_an_input_falls_back_on_its_default(read):
    document = one(args=["${input:port}"]) | {"inputs": [{"id": "port", "default": "80"}]}
    assert read(document)["git"].target.command == ["serve", "80"]
    assert read(document, port="81")["git"].target.command == ["serve", "81"]


def test_a_relative_path_starts_in_the_project(read, tmp_path):
    target = read(one(cwd="tools", args=["~/notes"]), "shop/.gemini/settings.json")["git"].target
    assert (target.cwd, target.command[1]) == (f"{tmp_path}/shop/tools", f"{tmp_path}/home/notes")


@pytest.mark.parametrize("fields", [{"args": ["."]}, {"args": ["${workspaceFolder}"]}, {"cwd": "."}], ids=str)
def test_a_persons_own_file_does_not_turn_the_project_into_their_home_folder(write, tmp_path, fields):
    path = write(one(**fields), "home/.cursor/mcp.json")
    assert "Name that with --project" in read_client_file(path, {})[0].reason
    assert read_client_file(path, {}, tmp_path)[0].target.cwd == str(tmp_path)


@pytest.mark.parametrize("sign", [".profile", ".zshrc", ".ssh/config", ".cursor/cli-config.json"])
def test_another_persons_home_folder_is_no_project(read, write, sign):
    write(b"", f"alice/{sign}")
    document = one(args=["${workspaceFolder}"])
    assert "Name that with --project" in read(document, "alice/.cursor/mcp.json")["git"].reason
    assert read(document, "alice/shop/.cursor/mcp.json")["git"].target


def test_cline_and_gemini_name_their_transports_in_their_own_ways(read):
    url = "https://example.com/events"
    servers = {"old": {"url": url}, "new": {"transport": {"type": "streamableHttp", "url": url}}}
    entries = read({"mcpServers": servers}, "cline_mcp_settings.json")
    assert [each.target.transport for each in entries.values()] == ["sse", "http"]
    both = {"mcpServers": {"git": {"url": url, "httpUrl": "https://example.com/sse"}}}
    assert read(both)["git"].target == Target(url="https://example.com/sse")
