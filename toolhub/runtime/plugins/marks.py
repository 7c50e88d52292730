"""The marks by which a plugin is known again once its file or its name has changed. One in common will do."""

import re
from collections.abc import Iterable

from toolhub.core.tools.plugin import Plugin
from toolhub.core.values.jsonvalues import digest

# Not `ast`: this is for files that do not parse too.
_WRITTEN_NAME = re.compile(rb"""\bPlugin\(\s*(?:name\s*=\s*)?["']([\w.-]{1,200})["']""")


def name_mark(name: str) -> str:
    return f"name:{name}"


def source_marks(source_digest: str, texts: Iterable[bytes]) -> set[str]:
    """What can be told without running it."""
    written = (name.decode() for text in texts for name in _WRITTEN_NAME.findall(text))
    return {f"source:{source_digest}", *map(name_mark, written)}


def code_marks(plugin: Plugin) -> set[str]:
    tools = sorted(tool.name for tool in plugin.tools)
    return {name_mark(plugin.name)} | ({f"tools:{digest(tools)[:16]}"} if tools else set())
