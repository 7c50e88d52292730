"""What a replay found, as pages, REST and the command line show it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, computed_field

from toolhub.core.policy.callers import CallerKind
from toolhub.core.text.invisible import spelled_out
from toolhub.core.tools.results import as_text
from toolhub.core.values.jsonvalues import shorten

USUAL_CALLS = 1_000

CallOutcome = Literal["run", "held", "denied", "refused", "unknown"]

_PHRASES: dict[CallOutcome, str] = {
    "held": "been held",
    "denied": "been denied",
    "refused": "been refused",
    "run": "run at once",
}


class ChangedCall(BaseModel):
    id: str
    tool: str
    caller: str
    caller_id: str
    caller_kind: CallerKind | None
    user: str | None
    user_verified: bool
    created_at: datetime
    arguments: dict[str, Any]
    before: CallOutcome
    after: CallOutcome
    reason: str

    @property
    def excerpt(self) -> str:
        """The arguments on one short line."""
        return spelled_out(shorten(as_text(self.arguments), 200))


class Replay(BaseModel):
    replayed: int = Field(description="How many recorded calls were put to the draft")
    counts: dict[CallOutcome, int] = Field(
        description="How many calls change, by their outcome under the draft"
    )
    calls: list[ChangedCall] = Field(description="The newest of the calls that change, for each outcome")

    @property
    def unlisted(self) -> int:
        return sum(self.counts.values()) - len(self.calls)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        if not self.replayed:
            return "There are no recorded calls to try this on."
        calls = f"last {self.replayed:,} calls" if self.replayed > 1 else "1 recorded call"
        changed = [
            (self.counts[outcome], phrase) for outcome, phrase in _PHRASES.items() if outcome in self.counts
        ]
        parts = [f"{count:,} more would have {phrase}" for count, phrase in changed[:1]]
        parts += [f"{count:,} {phrase.removeprefix('been ')}" for count, phrase in changed[1:]]
        unknown = self.counts.get("unknown")
        verdict = ", ".join(parts) or ("none would change for certain" if unknown else "none would change")
        return f"Of the {calls}, {verdict}." + (f" Cannot tell for {unknown:,}." if unknown else "")
