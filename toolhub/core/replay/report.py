"""What a replay found, as pages, REST and the command line show it."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, computed_field

from toolhub.core.replay.comparison import Fate
from toolhub.core.text.invisible import spelled_out
from toolhub.core.tools.results import as_text
from toolhub.core.values.jsonvalues import shorten

_PHRASES: dict[Fate, str] = {
    "held": "been held",
    "denied": "been denied",
    "refused": "been refused",
    "run": "run at once",
}


class ChangedCall(BaseModel):
    id: str
    tool: str
    caller: str
    created_at: datetime
    arguments: dict[str, Any]
    before: Fate
    after: Fate
    reason: str

    @property
    def excerpt(self) -> str:
        """The arguments on one short line."""
        return spelled_out(shorten(as_text(self.arguments), 200))


class Replay(BaseModel):
    replayed: int = Field(description="How many recorded calls were put to the draft")
    counts: dict[Fate, int] = Field(description="How many calls change, by their fate under the draft")
    calls: list[ChangedCall] = Field(description="The newest of the calls that change, for each fate")

    @property
    def unlisted(self) -> int:
        return sum(self.counts.values()) - len(self.calls)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        if not self.replayed:
            return "There are no recorded calls to try this on."
        calls = f"last {self.replayed:,} calls" if self.replayed > 1 else "1 recorded call"
        changed = [(self.counts[fate], phrase) for fate, phrase in _PHRASES.items() if fate in self.counts]
        parts = [f"{count:,} more would have {phrase}" for count, phrase in changed[:1]]
        parts += [f"{count:,} {phrase.removeprefix('been ')}" for count, phrase in changed[1:]]
        unknown = self.counts.get("unknown")
        verdict = ", ".join(parts) or ("none would change for certain" if unknown else "none would change")
        return f"Of the {calls}, {verdict}." + (f" Cannot tell for {unknown:,}." if unknown else "")
