"""What every kind of suggestion starts from."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed, govern
from toolhub.core.policy.presets import Preset, preset_of
from toolhub.core.policy.visible import visible_tools
from toolhub.core.schemas.schema import declared_schema
from toolhub.core.suggestions.completing import Completer
from toolhub.store.queries.decided import Decided, decided


@dataclass
class Survey:
    """One look at the hub, as one reader may see it."""

    catalog: Catalog
    reader: Caller
    now: datetime
    names: Collection[str] | None = None  # only these tools, and the keys with these numbers
    _presets: dict[str, Preset] = field(default_factory=dict)
    _completers: dict[str, Completer] = field(default_factory=dict)

    @cached_property
    def tools(self) -> dict[str, Governed]:
        """Those that can be called."""
        tools = (
            govern(self.catalog, name)
            for name, entry in sorted(visible_tools(self.catalog, self.reader).items())
            if self.covers(name) and entry.declaration and (entry.loaded or not entry.provider)
        )
        return {tool.name: tool for tool in tools if self.preset(tool) != Preset.NEVER}

    @cached_property
    def all_decided(self) -> list[Decided]:
        return decided()

    @cached_property
    def decided(self) -> list[Decided]:
        return [each for each in self.all_decided if each.tool in self.tools]

    @cached_property
    def rule_ids(self) -> set[int | None]:
        return {rule.id for rule in self.catalog.rules}

    def covers(self, name: str) -> bool:
        return self.names is None or name in self.names

    def is_undescribed(self, tool: Governed) -> bool:
        """An app's tool that the hub knows only by its name, as it does a coding agent's."""
        declaration = self.catalog.tools[tool.name].declaration or {}
        return (
            bool(tool.app)
            and not declaration["description"]
            and "properties" not in declaration["parameters"]
        )

    def preset(self, tool: Governed) -> Preset:
        if tool.name not in self._presets:
            self._presets[tool.name] = preset_of(self.catalog, tool, self.now)
        return self._presets[tool.name]

    def completer(self, tool: Governed) -> Completer:
        """One for all its callers, since asking the schema costs more than reading their calls."""
        if tool.name not in self._completers:
            declaration = self.catalog.tools[tool.name].declaration or {}
            self._completers[tool.name] = Completer(
                declared_schema(declaration), declaration.get("parameters")
            )
        return self._completers[tool.name]
