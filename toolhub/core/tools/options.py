"""A tool's options: code declares them, and operators may override each one."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

from pydantic import BaseModel, ConfigDict, Field

from toolhub.core import limits
from toolhub.core.policy.sign_offs import SignOff
from toolhub.core.tools.access import Access
from toolhub.core.tools.breaker import BreakerConfig
from toolhub.core.tools.conditions import Condition
from toolhub.core.tools.rates import RateText
from toolhub.core.values.fields import (
    Amount,
    Approvals,
    Flag,
    Groups,
    Label,
    Name,
    Priority,
    Seconds,
    checking,
)


class Settings(BaseModel):
    """Every option that is plain data, with its default. Times are seconds."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    enabled: Flag = True
    namespace: Name = "default"
    priority: Priority = 0
    tags: list[Label] = Field(default_factory=list, max_length=100)
    category: Label | None = None
    source: Label | None = None
    access: Access = "unknown"
    requires_approval: Flag = False
    approvers: Groups = Field(default_factory=list)
    approvals: Approvals = 1
    approval_timeout: Seconds = 900
    idempotent: Flag = True
    dedupe_seconds: Annotated[float, Field(strict=True, ge=0, le=limits.LONGEST_SECONDS)] | None = None
    timeout: Seconds = 60
    rate_limit: RateText | None = None
    cost: Amount = 0
    sensitive: list[Label] = Field(default_factory=list, max_length=100)
    not_sensitive: list[Label] = Field(default_factory=list, max_length=100)
    breaker: BreakerConfig = BreakerConfig()

    @property
    def sign_off(self) -> SignOff:
        return SignOff(tuple(self.approvers), self.approvals)

    @property
    def asks_first(self) -> bool:
        return self.requires_approval or bool(self.sign_off)


DEFAULTS = Settings().model_dump(mode="json")


class Options(TypedDict, total=False):
    """The keyword arguments that `Tool`, the decorators and `register` share."""

    enabled: bool
    namespace: str
    priority: int
    conditions: Sequence[Condition]
    tags: Sequence[str]
    category: str | None
    source: str | None
    access: Access
    requires_approval: bool
    approvers: Sequence[str]
    approvals: int
    approval_timeout: float
    idempotent: bool
    dedupe_seconds: float | None
    timeout: float
    rate_limit: str | None
    cost: float
    sensitive: Sequence[str]
    not_sensitive: Sequence[str]
    breaker: BreakerConfig


def checked_settings(subject: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Validate some settings and give just those back, ready for JSON."""
    with checking(subject):
        return Settings.model_validate(values).model_dump(mode="json", include=set(values))
