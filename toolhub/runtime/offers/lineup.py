"""The loaded tools that are on, as they stand until an operator, a reload or a timer changes one."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime
from itertools import count

from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed
from toolhub.core.tools.conditions import Condition
from toolhub.runtime.offers.pacing import paced
from toolhub.runtime.toolsets import Toolset

_numbers = count()


@dataclass
class Test:
    """The conditions that some tools share, so that they are asked once for them all."""

    conditions: tuple[Condition, ...]
    namespace: str
    tools: list[str]

    @property
    def has_predicates(self) -> bool:
        return any(callable(each.predicate) for each in self.conditions)


class Lineup:
    def __init__(self, registry: Toolset, catalog: Catalog, now: datetime) -> None:
        self.number = next(_numbers)
        self.made_at = now
        self._registry_version = registry.version
        self._catalog = catalog
        self.tools: list[Governed] = []
        deadlines: list[datetime] = []
        tests: dict[Hashable, Test] = {}
        for name in paced(registry.names()):
            if (tool := registry.governed(name, catalog)) is None:
                continue
            deadlines += (end for reason, _ in tool.switches if (end := reason.switch.reverts_at(now)))
            if tool.off(now):
                continue
            self.tools.append(tool)
            if tool.conditions:
                alike = (tool.namespace, *map(_identity, tool.conditions))
                tests.setdefault(alike, Test(tool.conditions, tool.namespace, [])).tools.append(name)
        self.tests = list(tests.values())
        self.with_predicates = [number for number, test in enumerate(self.tests) if test.has_predicates]
        self.without_predicates = sorted(set(range(len(self.tests))).difference(self.with_predicates))
        self._until = min(deadlines, default=None)

    def is_current(self, registry: Toolset, catalog: Catalog, now: datetime) -> bool:
        """A change to keys, rules or the pause leaves these parts of the catalog as they were."""
        return (
            registry.version == self._registry_version
            and catalog.tools is self._catalog.tools
            and catalog.namespaces is self._catalog.namespaces
            and catalog.providers is self._catalog.providers
            and (self._until is None or now < self._until)
        )


def _identity(condition: Condition) -> Hashable:
    return condition.predicate if isinstance(condition.predicate, str) else id(condition.predicate)
