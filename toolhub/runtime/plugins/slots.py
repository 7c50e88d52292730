"""What became of each place that a plugin may come from."""

from collections.abc import Set
from dataclasses import dataclass, field

from toolhub.core.tools.tool import Tool
from toolhub.core.values.jsonvalues import storable
from toolhub.runtime.plugins.loading import Loading
from toolhub.runtime.plugins.marks import code_marks
from toolhub.runtime.plugins.sources import Code
from toolhub.store.writes.plugin_findings import Finding


@dataclass
class Slot:
    file: str
    marks: Set[str] = frozenset()  # of the source as it is now
    tried: tuple[object, int] | None = None  # the source's version, and the reloads asked for by then
    code: Code | None = None  # the last good version
    loading: Loading | None = None  # the next one, while it is slow
    error: str = ""
    wanted_name: str = ""  # set while an earlier plugin has the name
    tools: list[Tool] = field(default_factory=list)
    shadowed: list[dict[str, str]] = field(default_factory=list)

    @property
    def is_starting(self) -> bool:
        return bool(self.loading and self.loading.starting)

    def finding(self) -> Finding:
        if self.code is None:
            return Finding(storable(self.file), sorted(self.marks), error=self.error)
        return Finding(
            file=storable(self.file),
            marks=sorted({*self.marks, *code_marks(self.code.plugin)}),
            name=self.code.plugin.name,
            version=storable(self.code.plugin.version),
            description=storable(str(self.code.plugin.description)),
            digest=self.code.digest,
            error=self.error,
            tools=[tool.name for tool in self.tools],
            shadowed=self.shadowed,
        )
