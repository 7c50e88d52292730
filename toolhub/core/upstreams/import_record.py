"""What a client's file said of a server besides its address. It stays with the upstream, for later tools."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from toolhub.core.values.jsonvalues import storable

Text = Annotated[str, AfterValidator(storable)]


class ImportRecord(BaseModel):
    """Tools go by the server's own names for them. In `off` and `ask`, `*` stands for any text."""

    file: Text = ""
    off_because: Text = Field(default="", description="Why the upstream was added switched off")
    only: list[Text] | None = Field(default=None, description="If set, every other tool is off by default")
    off: list[Text] = Field(default=[], description="Off by default")
    ask: list[Text] = Field(default=[], description="These need approval by default")
    unasked: list[Text] = Field(default=[], description="Exceptions to `ask`")
    ignored: list[Text] = Field(default=[], description="The server's fields that were not used")
    ignored_in_file: list[Text] = Field(default=[], description="The file's other fields that were not used")

    def allows(self, tool: str) -> bool:
        return (self.only is None or tool in self.only) and not _matches(tool, self.off)

    def asks(self, tool: str) -> bool:
        return tool not in self.unasked and _matches(tool, self.ask)

    def keep_only(self, tools: Iterable[str]) -> None:
        """A tool must be on every allow list."""
        self.only = [tool for tool in dict.fromkeys(tools) if self.only is None or tool in self.only]

    @property
    def facts(self) -> dict[str, str]:
        """For people, by heading."""
        exceptions = f", but not {', '.join(self.unasked)}" if self.ask and self.unasked else ""
        facts = {
            "Added off": self.off_because,
            "Only these tools": "" if self.only is None else ", ".join(self.only) or "none",
            "Not these tools": ", ".join(self.off),
            "Approval for": ", ".join(self.ask) + exceptions,
            "Ignored fields": ", ".join(self.ignored),
        }
        return {heading: text for heading, text in facts.items() if text}


def client_spelling(name: str) -> str:
    """Clients show a name to their model, and match it, with `_` for its punctuation."""
    return re.sub(r"[^A-Za-z0-9_*?-]", "_", name)


def _matches(tool: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(client_spelling(tool), client_spelling(pattern)) for pattern in patterns)
