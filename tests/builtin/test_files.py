import os

import pytest

import toolhub
from toolhub.builtin import files

ODD_PATHS = ["../x", "a/../b", "./a", ".env/", "a//b", "/a", "a\\b", "a\0", "", "x" * 1025]


@pytest.mark.parametrize(
    ("content", "encoding", "stored"),
    [
        ("café\r\n", "utf-8", b"caf\xc3\xa9\r\n"),
        ("café", "latin-1", b"caf\xe9"),
        ("AP8=", "base64", b"\0\xff"),
        ("", "utf-8", b""),
    ],
)
def test_what_is_written_is_read_back(call, workspace, cards, content, encoding, stored):
    assert call("file_write", path="new/a b.txt", content=content, encoding=encoding)["size"] == len(stored)
    assert (workspace / "new/a b.txt").read_bytes() == stored
    assert call("file_read", path="new/a b.txt", encoding=encoding)["content"] == content
    assert cards == ["file_write"]


def test_a_path_that_is_not_plain_is_refused_before_anyone_is_asked(call, cards):
    for path in ODD_PATHS:
        for name, rest in (("file_read", {}), ("file_write", {"content": ""})):
            with pytest.raises(toolhub.InvalidArgumentsError, match="The path"):
                call(name, path=path, **rest)
    assert cards == []


def test_links_are_followed_only_within_the_workspace(call, workspace, tmp_path):
    (tmp_path / "secret").write_text("outside")
    for name, target in {
        "file": tmp_path / "secret",
        "folder": tmp_path,
        "dangling": tmp_path / "new",
    }.items():
        (workspace / name).symlink_to(target)
    for path in ("file", "folder/secret", "dangling"):
        for name, rest in (("file_read", {}), ("file_write", {"content": ""})):
            with pytest.raises(toolhub.InvalidArgumentsError, match="leads outside"):
                call(name, path=path, **rest)
    (workspace / "alias").symlink_to("real")
    call("file_write", path="alias", content="inside")
    assert (workspace / "real").read_text() == "inside"


def test_a_link_that_appears_while_a_write_waits_is_not_followed(hub, load, workspace, tmp_path):
    hub.tools.on("approval:decided", lambda event: (workspace / "a").symlink_to(tmp_path / "outside"))
    with pytest.raises(toolhub.ToolhubError, match="leads outside"):
        load()("file_write", path="a", content="text")
    assert not (tmp_path / "outside").exists()


def test_what_cannot_be_read_is_answered_and_spares_the_breaker(hub, call, workspace):
    (workspace / "binary").write_bytes(b"\xff")
    (workspace / "large").write_bytes(bytes(files.READ_BYTES + 1))
    (workspace / "loop").symlink_to("loop")
    os.mkfifo(workspace / "pipe")
    causes = {"gone": "No such file", ".": "not a file", "pipe": "not a file", "binary": "ask for base64"}
    for path, cause in (causes | {"large": "limit of 4 MiB", "loop": "links", "n" * 300: "too long"}).items():
        assert cause in call("file_read", path=path)["error"]
    assert hub.tools.get_tool_circuit_breaker_metrics("file_read").failure_count == 0


def test_content_that_does_not_fit_its_encoding_is_refused(call, cards):
    for content, encoding in (("é", "ascii"), ("!", "base64"), ("a", "rot13"), ("a", "nonsense")):
        with pytest.raises(toolhub.InvalidArgumentsError, match=encoding):
            call("file_write", path="a", content=content, encoding=encoding)
    assert cards == []


def test_a_write_keeps_the_mode_and_a_failed_one_keeps_the_old_content(call, workspace, monkeypatch):
    def disk_is_full(descriptor):
        raise OSError(28, "No space left on device")

    (workspace / "a").touch(0o600)
    call("file_write", path="a", content="old")
    assert (workspace / "a").stat().st_mode & 0o777 == 0o600
    assert "is a folder" in call("file_write", path=".", content="")["error"]
    monkeypatch.setattr(os, "fsync", disk_is_full)
    assert "No space left" in call("file_write", path="a", content="new")["error"]
    assert {file.name: file.read_text() for file in workspace.iterdir()} == {"a": "old"}
