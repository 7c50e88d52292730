"""A change that the recorded calls speak for."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, Field

from toolhub.core.text.lists import counted
from toolhub.core.values.jsonvalues import digest

APPROVALS_TO_ALLOW = 20
DENIALS_TO_DENY = 10
CALLS_TO_NARROW = 20
UNUSED_DAYS = 30

State = Literal["open", "applied", "dismissed"]


class Kind(StrEnum):
    """In the order in which they are listed: first what makes the hub safer."""

    UNASKED = "unasked"
    DENY = "deny"
    ALLOW = "allow"
    SCOPE = "scope"
    UNUSED = "unused"


class Suggestion(BaseModel):
    id: str = Field(description="It changes when what applying would do changes")
    kind: Kind
    title: str
    tool: str | None = None
    namespace: str | None = Field(default=None, description="The tool's")
    key: str | None = None
    evidence: dict[str, Any] = Field(description="A `summary` in words, and figures that depend on the kind")
    rule: dict[str, str] | None = Field(
        default=None, description="For `allow` and `deny`: `POST /rules` takes it as it is"
    )
    namespaces: list[str] | None = Field(
        default=None, description="For `scope`: those that the key would keep"
    )
    state: State = "open"
    by: str | None = Field(default=None, description="Who applied or dismissed it")
    at: datetime | None = None

    @property
    def subject(self) -> str:
        return subject_of(self.id)


def new_id(kind: Kind, name: str, *, caller_id: str = "", change: Any = None) -> str:
    """As in `allow:refund:3f9a1c2e@77e0b2aa1049`. `name` is a tool's name or a key's number."""
    whose = f":{digest(caller_id)[:8]}" if caller_id else ""
    return f"{kind}:{name}{whose}" + ("" if change is None else f"@{digest(change)[:12]}")


def subject_of(suggestion_id: str) -> str:
    """What it is about, which stays the same as evidence comes in. A dismissal holds for the subject."""
    return suggestion_id.partition("@")[0]


def kind_and_name(suggestion_id: str) -> tuple[str, str]:
    kind, _, rest = subject_of(suggestion_id).partition(":")
    return kind, rest.partition(":")[0]


def unused_in_words(tokens: int, *, several: bool = False) -> str:
    them, they_save = ("them", "they save") if several else ("it", "it saves")
    saved = f" Off, {they_save} about {counted(tokens, 'token')} in each request." if tokens else ""
    return f"Nobody has used {them} in {UNUSED_DAYS} days.{saved}"


def repeats_in_words(fields: list[str]) -> str:
    return f"Hardly any {' or '.join(fields)} came twice, and this rule passes only repeats."
