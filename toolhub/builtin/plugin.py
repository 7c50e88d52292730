"""The built-in tools, gathered as one ordinary plugin."""

from importlib.metadata import version

from toolhub.builtin.database.query import db_query_tool
from toolhub.builtin.files import file_read, file_write
from toolhub.builtin.mail import send_email_tool
from toolhub.builtin.network import api_call_tool
from toolhub.builtin.sandbox import code_exec
from toolhub.builtin.search import web_search_tool
from toolhub.core.tools.plugin import Plugin

BUILTIN = "builtin"


def builtin_plugin() -> Plugin:
    """Made anew at each load, since what a tool lacks depends on the environment."""
    tools = [
        web_search_tool(),
        file_read,
        file_write,
        code_exec,
        api_call_tool(),
        send_email_tool(),
        db_query_tool(),
    ]
    return Plugin(
        BUILTIN,
        version=version("toolhub"),
        description="The tools that come with Toolhub.",
        tools=[tool.with_options(source="builtin") for tool in tools],
    )
