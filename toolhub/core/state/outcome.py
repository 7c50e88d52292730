"""What a restore or an import did or, in a dry run, would do."""

from typing import Self

from pydantic import BaseModel, Field, computed_field

from toolhub.core.policy.replay import Replay
from toolhub.core.state.changes import Change
from toolhub.core.state.plans import Plan
from toolhub.core.text.lists import counted


class Outcome(BaseModel):
    dry_run: bool
    changes: list[Change]
    notes: list[str] = Field(description="What was left out, or has to wait")
    digest: str = Field(description="Send it as `expect`, to apply just these changes or none")
    undo: str | None = Field(description="The automatic state that holds the settings from before")
    what_if: Replay | None = Field(description="In a dry run, how the recorded calls would have fared")
    unknown: list[str] = Field(description="What the state names and the hub does not have")
    kept_off: list[str] = Field(description="What `keep_off` did not let the state switch on")

    @classmethod
    def of(cls, plan: Plan, *, dry_run: bool, undo: str | None = None, what_if: Replay | None = None) -> Self:
        return cls(
            dry_run=dry_run,
            changes=plan.changes,
            notes=[*plan.notes],
            digest=plan.digest,
            undo=undo,
            what_if=what_if,
            unknown=plan.unknown,
            kept_off=plan.kept_off,
        )

    @computed_field(description="Whether it found nothing to change, and no unknown name")  # type: ignore[prop-decorator]
    @property
    def matches(self) -> bool:
        return not (self.changes or self.unknown)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        if not self.changes:
            return "There is nothing to change."
        changes = counted(len(self.changes), "change")
        return f"This would make {changes}. Nothing was changed." if self.dry_run else f"Made {changes}."
