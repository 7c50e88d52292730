import pytest

import toolhub
from toolhub.runtime.plugins.controls import current_plugins


def test_each_built_in_has_its_category_and_approval(hub, call):
    tools = map(hub.tools.get, hub.tools.list())
    assert {tool.name: (tool.category, tool.requires_approval) for tool in tools} == {
        "web_search": ("research", False),
        "file_read": ("filesystem", False),
        "file_write": ("filesystem", True),
        "code_exec": ("code", True),
        "api_call": ("network", True),
        "send_email": ("communication", True),
        "db_query": ("data", True),
    }


@pytest.mark.parametrize(
    ("name", "environment", "hint"),
    [
        ("web_search", {}, "TOOLHUB_SEARXNG_URL or TOOLHUB_BRAVE_API_KEY"),
        ("web_search", {"TOOLHUB_SEARXNG_URL": "api.test"}, "must start with https://"),
        ("send_email", {}, "TOOLHUB_SMTP_URL"),
        ("send_email", {"TOOLHUB_SMTP_URL": "smtp://api.test:port"}, "must look like"),
        ("send_email", {"TOOLHUB_SMTP_URL": "smtp://api.test"}, "TOOLHUB_SMTP_FROM"),
        ("api_call", {"TOOLHUB_API_ALLOW": "http://api.test/"}, "not a host, host:port or network"),
        ("db_query", {"TOOLHUB_DB_QUERY_URL": "mysql://api.test/shop"}, "must look like"),
    ],
)
def test_a_tool_without_its_settings_says_what_to_set_and_is_not_offered(hub, load, name, environment, hint):
    call = load(**environment)
    assert hint in current_plugins(hub)[0]["needs_setup"][name]
    hub.tools.enable(name)
    assert name not in hub.tools.list_enabled()
    with pytest.raises(toolhub.DisabledError, match=hint):
        call(name)
