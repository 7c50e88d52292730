"""What of a tool is searched, and how much each part counts."""

from typing import NamedTuple

from toolhub.core.policy.catalog import ToolEntry

_LONGEST_TEXT = 2_000


class Text(NamedTuple):
    words: str
    weight: float
    lengthens: bool = True  # the more words a tool has, the less each of them counts


def texts_of(entry: ToolEntry) -> tuple[Text, ...]:
    """A switch, a limit or an approval is no part of them, so changing one leaves the index alone."""
    declaration, settings = entry.declaration or {}, entry.settings
    labels = [declaration.get("title"), settings.namespace, settings.category]
    arguments = declaration.get("parameters", {}).get("properties", ())
    return (
        Text(entry.name, 2),
        Text(" ".join(filter(None, labels))[:_LONGEST_TEXT], 1),
        # Tagging a tool must not push it down the list in which it was chosen.
        Text(" ".join(settings.tags)[:_LONGEST_TEXT], 1, lengthens=False),
        Text(declaration.get("description", "")[:_LONGEST_TEXT], 1),
        Text(" ".join(arguments)[:_LONGEST_TEXT], 0.5),
    )
