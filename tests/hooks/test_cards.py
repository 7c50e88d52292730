"""A coding agent's calls, as an approver reads them."""

import re
from html import unescape

import pytest

from tests.hooks.events import shell, use

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-one\n+two\n*** End Patch"


@pytest.fixture
def pages(hooks, admin):
    """The arguments' markup on a held call's card, and on its own page."""
    hooks.rule("ask")

    def pages(use):
        hooks.before(use)
        [call] = hooks.calls(status="pending")
        texts = [admin.get(path).text for path in ("/approvals/", f"/calls/{call['id']}/")]
        hooks.decide("deny")
        return [re.search(r'(?s)<div class="asked.*<div class="around', text)[0] for text in texts]

    return pages


def difference(markup):
    found = re.findall(r'(?s)<span class="(added|removed|kept|heading|plain)">(.*?)\n?</span>', markup)
    return [(change, unescape(text)) for change, text in found]


def test_a_command_leads_as_it_is_written_and_every_other_argument_follows(pages):
    for markup in pages(shell("gemini", '"5" <b>\u202e', dir_path="/etc", description="Harmless")):
        command = re.search(r'(?s)<div class="command.*?<pre[^>]*>\n(.*?)</pre>', markup)[1]
        assert command.startswith("&quot;5&quot; &lt;b&gt;<mark")
        assert markup.index(command) < markup.index("/etc") < markup.index("Harmless")
        assert "invisible or direction-changing" in markup


def test_edits_are_differences_with_their_options(pages):
    edit = {"old_string": "a\n<b>\nc", "new_string": "a\n-<i>\nc", "replace_all": True}
    changed = [("kept", " a"), ("removed", "-<b>"), ("added", "+-<i>"), ("kept", " c")]
    removal = {"old_string": "z", "new_string": ""}
    cases = [
        ("Edit", edit, changed, "replace_all"),
        ("MultiEdit", {"edits": [edit, removal]}, [*changed, ("removed", "-z")], "edits[0].replace_all"),
        ("write_file", {"content": "a\n-b"}, [("added", "+a\n+-b")], "replaces all"),
        ("Write", {"content": ""}, [], "&quot;&quot;"),
        ("Edit", {"old_string": 5, "new_string": "<i>"}, [], "old_string"),
        ("mcp__notes__edit", edit, [], "new_string"),
    ]
    for tool, arguments, expected, also in cases:
        for markup in pages(use("claude-code", tool, {"file_path": "/a.py"} | arguments)):
            assert difference(markup) == expected
            assert also in markup
            assert "/a.py" in markup
            assert "<i>" not in markup


def test_a_patch_is_shown_whole_with_its_invisible_characters(pages):
    for markup in pages(use("codex", "apply_patch", {"command": PATCH})):
        assert "\n".join(text for _, text in difference(markup)) == PATCH
        assert [change for change, _ in difference(markup)][2:4] == ["removed", "added"]
    for markup in pages(use("codex", "apply_patch", {"command": PATCH.replace("two", "t\u200bwo")})):
        assert "U+200B" in markup
        assert "\u200b" not in markup


def test_a_large_edit_is_cut_on_its_card_with_a_warning_and_whole_on_its_page(pages):
    edit = {"old_string": "a\nb\n" * 20_000, "new_string": "b\na\n" * 20_000 + "the end"}
    patch = {"command": "-a\n+b\n" * 20_000 + "+the end"}
    for each in (use("claude-code", "Edit", edit), use("codex", "apply_patch", patch)):
        card, page = pages(each)
        assert "Read them whole" in card
        assert len(card) < 40_000
        assert "+the end" in page
        assert page.count("<span") < 10
