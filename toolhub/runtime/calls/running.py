"""A call whose function has started, as the calls that it makes see it."""

from dataclasses import dataclass

from toolhub.core.secrets.scrubbing import Secrets
from toolhub.core.tools.options import Settings
from toolhub.runtime.calls.clock import Clock
from toolhub.store.models import Call


@dataclass(slots=True)
class RunningCall:
    call: Call
    settings: Settings
    secrets: Secrets
    clock: Clock
    parent: "RunningCall | None"
    has_children: bool = False
    over: bool = False

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0
