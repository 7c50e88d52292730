import pytest

from toolhub.core.policy.catalog import ToolEntry
from toolhub.core.policy.untrusted import why_untrusted


@pytest.mark.parametrize(
    ("name", "declared", "why"),
    [
        ("claude__WebFetch", {}, "its name has “fetch”"),
        ("gmail__read_messages", {}, "its name has “gmail”"),
        ("brave_search", {}, "its name has “search”"),
        ("ask", {"annotations": {"openWorldHint": True}}, "it says that it reaches the outside world"),
        ("ask", {"settings": {"category": "research"}}, "its category is research"),
        ("api_call", {"parameters": {"properties": {"url": {}}}}, "it takes a web address"),
        ("fetch_row", {"annotations": {"openWorldHint": False}}, ""),
        ("send_email", {}, ""),
        ("search_files", {}, ""),
    ],
)
def test_a_tool_that_may_bring_in_strangers_text_is_proposed(name, declared, why):
    assert why_untrusted(ToolEntry(name, declaration={"settings": {}} | declared)) == why
