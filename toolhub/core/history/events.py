"""An entry of the audit trail, as listeners and pages receive it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from toolhub.core.policy.callers import CallerKind, kind_of


@dataclass(frozen=True)
class Event:
    """`kind` reads `subject:change`, and `name` names the subject. Entries of `data` are attributes too."""

    kind: str
    name: str
    at: datetime
    actor: str = ""
    before: Any = None
    after: Any = None
    data: Mapping[str, Any] = field(default_factory=dict)
    revision: int | None = None  # None when the event is not stored
    process: str = ""
    actor_id: str | None = None  # None in an event from before ids were stored

    @property
    def actor_kind(self) -> CallerKind | None:
        return kind_of(self.actor_id)

    @property
    def topic(self) -> str:
        return self.kind.partition(":")[0]

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["data"][name]
        except KeyError:
            raise AttributeError(f"This event has no field {name!r}.") from None
