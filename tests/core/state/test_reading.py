import codecs
import json
from pathlib import Path

import pytest

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.state.document import as_text
from toolhub.core.state.reading import parse_file, read_state

HEAD = {"format": "toolhub-state", "version": 1}
TEXT = as_text(HEAD | {"tools": {"refund": {"enabled": False, "category": "Büro"}}})


def tool(**settings):
    return HEAD | {"tools": {"fine": {"priority": 1}, "refund": settings}}


def rules(*entries):
    return HEAD | {"rules": [{"effect": "deny", "tool": "fine"}, *entries]}


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.encode("utf-16-le"),
        TEXT.replace(": 1,", ": 1.0,").encode(),
    ],
    ids=["clean", "bom", "crlf", "powershell", "big-endian", "utf-16-without-bom", "floats"],
)
def test_a_file_reads_alike_however_it_was_saved(data):
    assert read_state(parse_file(data)).tools == {"refund": {"enabled": False, "category": "Büro"}}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b" \n", "is empty"),
        (b'{\n "tools": {,}\n}', "line 2, column 12"),
        (TEXT.encode()[:-20], "is not JSON"),
        (TEXT.encode("cp1252"), "line 7. If it is a state, save it again as UTF-8"),
        (b"\x89PNG\r\n\x1a\n", "is not UTF-8 or UTF-16 text"),
        (b"kind,name\ntool,refund\n", "line 1, column 1"),
        (b'{"tools": {"refund": {"enabled": false}, "refund": {}}}', "'refund' twice"),
        (b"[" * 200_000, "nested"),
        (b"9" * 5000, "too many digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_json_says_where(data, words):
    with pytest.raises(InvalidInputError, match=words):
        parse_file(data)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ([], "must be a JSON object, not a list"),
        ({"name": "a-package", "version": "1.0.0"}, "it has no 'format'"),
        ({"format": "other"}, "its 'format' is 'other'"),
        (HEAD | {"version": 4, "later": {}}, "'version' is 4, and this Toolhub reads up to 3"),
        (HEAD | {"version": True}, "'version' must be 1"),
        (HEAD | {"tools": []}, "'tools' should be"),
        (HEAD | {"tools": {"refund": False}}, "'tools.refund' should be an object"),
        (HEAD | {"tools": {"re fund": {}}}, "'tools.re fund"),
        (HEAD | {"namespaces": {"shop": {"enabled": 0}}}, "'namespaces.shop.enabled'"),
        (tool(enabled="false"), "'tools.refund.enabled' should be a valid boolean (got 'false')"),
        (tool(enabled=None), "'tools.refund.enabled'"),
        (tool(enabeld=False), "'tools.refund.enabeld' is not a known field"),
        (tool(priority=1.5), "'tools.refund.priority'"),
        (tool(timeout=float("nan")), "'tools.refund.timeout'"),
        (tool(tags=["fine", 7]), "'tools.refund.tags[1]'"),
        (tool(category="\ud800"), "'tools.refund.category'"),
        (tool(breaker={"window": "5"}), "'tools.refund.breaker.window'"),
        (tool(timer={"enabled": True, "until": "2030-01-01"}), "'tools.refund.timer.until' must be a time"),
        (
            tool(conditions=[{"type": "mode", "expression": "mode =="}]),
            "'tools.refund.conditions[0].expression'",
        ),
        (rules({"effect": "block"}), "'rules[1].effect'"),
        (rules({"effect": "allow", "test": " "}), "'rules[1].test'"),
        (rules({"effect": "ask", "test": "amount > 1"}), "'rules[1].test'"),
        (rules({"effect": "ask", "expires_at": 0}), "'rules[1].expires_at'"),
        (rules({"effect": "deny", "tool": "fine", "reason": "Other"}), "'rules[1]' repeats a rule"),
        ({"enabled": {"refund": "false"}}, "'enabled.refund'"),
        ({"enabled": {}, "permissions": {"refund": {"scope": "daily"}}}, "'permissions.refund.scope'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_by_its_place(document, words):
    with pytest.raises(InvalidInputError) as caught:
        read_state(document)
    assert words in caught.value.message


def test_what_is_past_a_limit_is_refused_before_it_is_checked():
    with pytest.raises(TooLargeError, match="32 MiB"):
        parse_file(b"?" * (limits.STATE_FILE_BYTES + 1))
    with pytest.raises(TooLargeError, match="10,000"):
        read_state(HEAD | {"tools": dict.fromkeys(map(str, range(limits.TOOLS + 1)))})
    with pytest.raises(TooLargeError, match="1,000"):
        read_state(HEAD | {"rules": [None] * 1001})


def test_the_order_of_a_file_does_not_reach_the_document():
    def document(flip):
        tools = [("a", dict([("priority", 1), ("enabled", True)][::flip])), ("b", {})]
        return HEAD | {"tools": dict(tools[::flip]), "rules": [{"effect": "ask"}, {"effect": "deny"}][::flip]}

    assert json.dumps(read_state(document(1)).document) == json.dumps(read_state(document(-1)).document)


def test_the_manuals_example_is_a_state_as_it_would_be_exported():
    manual = (Path(__file__).parents[3] / "docs/states.md").read_text()
    example = parse_file(manual.split("```json")[1].split("```")[0].encode())
    assert read_state(example).document == example


def test_a_oneringai_file_is_translated_and_says_what_was_lost():
    state = read_state(
        {
            "enabled": {"look": True, "book": True, "wipe": True, "ping": False},
            "namespaces": {"look": "rooms"},
            "priorities": {"look": -5},
            "tags": {"look": ["read"]},
            "categories": {"look": "search"},
            "sources": {"look": "mcp"},
            "permissions": {
                "look": {"scope": "always"},
                "book": {"scope": "session", "riskLevel": "high", "sensitiveArgs": ["guest"]},
                "wipe": {"scope": "never"},
                "pay": {"scope": "once"},
                "mail": {},
            },
            "hooks": {},
        }
    )
    look = {"namespace": "rooms", "priority": -5, "tags": ["read"], "category": "search", "source": "mcp"}
    assert state.tools == {
        "look": {"enabled": True} | look,
        "book": {"enabled": True, "requires_approval": True},
        "wipe": {"enabled": False},
        "ping": {"enabled": False},
        "pay": {"requires_approval": True},
        "mail": {"requires_approval": True},
    }
    for lost in (
        "'hooks'",
        "look: the scope 'always'",
        "book: the scope 'session'",
        "riskLevel, sensitiveArgs",
    ):
        assert any(lost in note for note in state.notes), lost
