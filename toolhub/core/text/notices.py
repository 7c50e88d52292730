"""What a notification says: as words for people, and as JSON for webhooks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, get_args

from toolhub.core.text.inert import inert

Topic = Literal["approval", "breaker", "definition", "sign_in"]
TOPICS: tuple[Topic, ...] = get_args(Topic)
MOST_LISTED = 50
_MOST_LINES = 10
_SHORTEST_DETAIL = 10

_SEVERAL = {
    "approval": ("call waits for approval", "calls wait for approval"),
    "breaker": ("breaker opened", "breakers opened"),
    "definition": ("upstream has definitions to review", "upstreams have definitions to review"),
    "sign_in": ("sign-in to an upstream has ended", "sign-ins to upstreams have ended"),
}
_PAGES = {
    "approval": "/approvals/",
    "breaker": "/breakers/",
    "definition": "/upstreams/",
    "sign_in": "/upstreams/",
}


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
    quote: str = ""  # a line more, when the notice has a message to itself


@dataclass(frozen=True)
class Message:
    """A burst of notices, of which it lists the first. With nothing to count, it is a test."""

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
        if not self.total:
            return "A test from Toolhub"
        if self._only:
            return inert(self._only.heading)
        return ", ".join(f"{count:,} {_SEVERAL[topic][count > 1]}" for topic, count in self.counts.items())

    @property
    def url(self) -> str:
        if not self.total:
            return self.origin + "/notifications/"
        if self._only:
            return self.origin + self._only.path
        return self.origin + (_PAGES[next(iter(self.counts))] if len(self.counts) == 1 else "/")

    @property
    def text(self) -> str:
        return next(self.texts())

    def texts(self) -> Iterator[str]:
        """The whole text, then ever shorter ones. Each ends in the link, and the last is nothing else."""
        if not self.total:
            yield f"Notifications will arrive here.\n{self.url}"
        elif self._only:
            detail = inert(self._only.detail)
            if self._only.quote:
                yield f"{detail}\n{inert(self._only.quote)}\n{self.url}"
            yield f"{detail}\n{self.url}"
            for length in range(len(detail) - 1, _SHORTEST_DETAIL, -10):
                yield f"{detail[:length]}…\n{self.url}"
        else:
            lines = [inert(f"{each.heading}. {each.detail}") for each in self.notices[:_MOST_LINES]]
            for shown in range(len(lines), 0, -1):
                more = [f"And {self.total - shown:,} more."] if self.total > shown else []
                yield "\n".join([*lines[:shown], *more, self.url])
        yield self.url

    def summary(self) -> "Message":
        """Only the counts and the link, with none of the words that a service may object to."""
        return replace(self, id=f"{self.id}_summary", notices=())

    @property
    def _only(self) -> Notice | None:
        return self.notices[0] if self.total == 1 and self.notices else None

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
        kind = "notification" if self.total else "test"
        return {"type": kind, "timestamp": self.at.isoformat(), "data": data}
