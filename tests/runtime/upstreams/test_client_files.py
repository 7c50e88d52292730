import json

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
def read(tmp_path):
    def read(content, name="mcp.json", **inputs):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return {entry.name: entry for entry in read_client_file(path, inputs)}

    return read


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
        (b"", "not JSON"),
        (b'{"tools": {}}', 'no "mcpServers" or "servers"'),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b" " * (FILE_BYTES + 1), "limit of 512 KiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(read, content, cause):
    with pytest.raises(ToolhubError, match=cause):
        read(content)
