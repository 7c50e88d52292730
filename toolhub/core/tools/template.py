"""The source text of a new plugin."""

import re

from toolhub.core.errors import InvalidInputError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}")
_TEMPLATE = '''\
"""The {name} plugin. A running server loads this file again each time it is saved."""

from toolhub import Plugin, ToolContext

plugin = Plugin("{name}", version="0.1.0")


# For a tool that changes something, write @plugin.tool(requires_approval=True).
@plugin.tool
async def {tool}(context: ToolContext, name: str = "world") -> dict[str, str]:
    """Greet someone by name."""
    return {{"greeting": f"Hello, {{name}}!", "caller": context.caller}}


@plugin.on_init
async def connect() -> None:
    """Runs before the tools are offered: open connections here."""


@plugin.on_cleanup
async def disconnect() -> None:
    """Runs when this version is replaced or unloaded, and at shutdown."""
'''


def template_tool_name(name: str) -> str:
    """Named after its plugin, so that two new plugins do not shadow each other."""
    stem = name.replace("-", "_")
    return f"hello_{stem}" if stem[:1].isdigit() else f"{stem}_hello"


def create_plugin_template(name: str) -> str:
    """A plugin with one tool, which loads and runs as written."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise InvalidInputError(
            f"A new plugin's name is 1 to 50 letters, digits, '-' or '_', and starts with a letter or digit, "
            f"unlike {name!r}."
        )
    return _TEMPLATE.format(name=name, tool=template_tool_name(name))
