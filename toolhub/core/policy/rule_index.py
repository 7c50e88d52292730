"""Rules filed by what they are about, so that a call pays nothing for those on other tools."""

from collections.abc import Iterable
from heapq import merge

from toolhub.core.policy.rules import Rule


class RuleIndex:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._filed: dict[tuple[str, str], list[tuple[int, Rule]]] = {}
        for position, rule in enumerate(rules):
            self._filed.setdefault((rule.tool, rule.namespace), []).append((position, rule))

    def __bool__(self) -> bool:
        return bool(self._filed)

    def about(self, tool: str, *namespaces: str) -> list[Rule]:
        """Those that can reach this tool in any of these namespaces, in their own order."""
        places = {(name, namespace) for name in ("", tool) for namespace in ("", *namespaces)}
        found = [self._filed[place] for place in places if place in self._filed]
        return [rule for _, rule in merge(*found)] if found else []
