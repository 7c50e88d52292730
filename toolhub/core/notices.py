"""What a notification says: as words for people, and as JSON for webhooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from toolhub.core.invisible import spelled_out
from toolhub.core.jsonvalues import shorten

Topic = Literal["approval", "breaker", "definition"]
TOPICS: tuple[Topic, ...] = get_args(Topic)
MOST_LISTED = 50
_MOST_LINES = 10

_SEVERAL = {
    "approval": ("call waits for approval", "calls wait for approval"),
    "breaker": ("breaker opened", "breakers opened"),
    "definition": ("upstream has definitions to review", "upstreams have definitions to review"),
}
_PAGES = {"approval": "/approvals/", "breaker": "/breakers/", "definition": "/upstreams/"}


@dataclass(frozen=True)
class Notice:
    """One thing that needs someone's attention."""

    topic: Topic
    revision: int
    at: datetime
    heading: str
    detail: str
    path: str
    facts: Mapping[str, Any]


@dataclass(frozen=True)
class Message:
    """A burst of notices, of which it lists the first. With none, it is a test."""

    id: str
    at: datetime
    origin: str
    counts: Mapping[Topic, int]
    notices: Sequence[Notice] = ()

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def title(self) -> str:
        if self.total <= 1:
            return _inert(self.notices[0].heading) if self.notices else "A test from Toolhub"
        return ", ".join(f"{count:,} {_SEVERAL[topic][count > 1]}" for topic, count in self.counts.items())

    @property
    def url(self) -> str:
        if self.total <= 1:
            return self.origin + (self.notices[0].path if self.notices else "/notifications/")
        return self.origin + (_PAGES[next(iter(self.counts))] if len(self.counts) == 1 else "/")

    @property
    def text(self) -> str:
        if self.total <= 1:
            lines = [_inert(self.notices[0].detail) if self.notices else "Notifications will arrive here."]
        else:
            lines = [_inert(f"{each.heading}. {each.detail}") for each in self.notices[:_MOST_LINES]]
            lines += [f"And {self.total - len(lines):,} more."] if self.total > len(lines) else []
        return "\n".join([*lines, self.url])

    @property
    def payload(self) -> dict[str, Any]:
        items = [
            {"topic": each.topic, "revision": each.revision, "at": each.at.isoformat()}
            | {"url": self.origin + each.path, **each.facts}
            for each in self.notices
        ]
        data = {
            "title": self.title,
            "text": self.text,
            "url": self.url,
            "counts": self.counts,
            "items": items,
        }
        return {"type": "notification" if items else "test", "timestamp": self.at.isoformat(), "data": data}


def _inert(text: str) -> str:
    """A tool's words as one short line, which can neither pose as our link nor mention a channel."""
    line = spelled_out(shorten(" ".join(text.split()), 300))
    return line.replace("@", "\N{FULLWIDTH COMMERCIAL AT}").replace("://", "[:]//")
