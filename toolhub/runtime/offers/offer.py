"""The tools that one audience is offered."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from toolhub.core.policy.governed import Governed
from toolhub.core.tools.tool import Tool
from toolhub.runtime.offers.pacing import paced


@dataclass(frozen=True, eq=False)
class Offer:
    governed: list[Governed]  # highest priority first
    lineup_number: int

    @property
    def tools(self) -> list[Tool]:
        return [each.tool for each in self.governed if each.tool]

    @cached_property
    def by_name(self) -> dict[str, Governed]:
        return {each.name: each for each in self.governed}

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.by_name)

    @cached_property
    def favoured(self) -> "Offer":
        """Those whose priority is above 0."""
        return Offer(
            list(takewhile(lambda each: each.settings.priority > 0, self.governed)), self.lineup_number
        )

    @cached_property
    def digest(self) -> str:
        """Of the names and definitions, in order. It is the same in every process."""
        listed = " ".join(f"{tool.name} {tool.definition_digest}" for tool in paced(self.tools))
        return hashlib.blake2b(listed.encode(), digest_size=12).hexdigest()
