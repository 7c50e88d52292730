"""Putting a stretch of a run in the order, and with the asides, that make it read as a story."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from toolhub.core.history.status import Status
from toolhub.core.policy.rules import Rule
from toolhub.core.secrets.masking import hides_more
from toolhub.store.models import Event, Run
from toolhub.store.queries.timeline import Entry, Stretch

_QUIET_SECONDS = 120  # a longer time with no call is mentioned


@dataclass
class Line:
    """A call, or else a stop or its lifting."""

    at: datetime
    entry: Entry | None = None
    event: Event | None = None
    depth: int = 0
    asked: str = ""  # what the user asked, where that is new
    quiet: float = 0  # seconds in which nothing happened before it
    rule_reason: str = ""  # of the rule that stepped in, if that has not changed since

    @property
    def rule_did(self) -> str:
        """The effect of the rule that stepped in, with which its words begin."""
        assert self.entry
        return self.entry.call.rule.partition(" ")[0]

    @property
    def result(self) -> Any:
        """Of MCP's content blocks, the texts."""
        assert self.entry
        call, result = self.entry.call, self.entry.result
        if call.status not in (Status.SUCCEEDED, Status.FAILED) or not (
            call.rich and isinstance(result, dict)
        ):
            return result
        blocks = result.get("content", ())
        said = " ".join(block.get("text") or f"[{block.get('type', '…')}]" for block in blocks)
        return said or result.get("structuredContent")


def story_of(run: Run, stretch: Stretch, rules: Iterable[Rule]) -> list[Line]:
    shown = {each.call.id for each in stretch.entries}
    by_id: dict[int | None, Rule] = {rule.id: rule for rule in rules}
    nested = defaultdict(list)
    outer = [Line(event.at, event=event) for event in stretch.stops]
    for each in stretch.entries:
        if each.call.parent_id in shown:
            nested[each.call.parent_id].append(each)
        else:
            outer.append(Line(each.call.created_at, each, depth=int(bool(each.call.parent_id))))

    def with_nested(line: Line) -> Iterator[Line]:
        if line.entry and (rule := by_id.get(line.entry.call.rule_id)) and str(rule) == line.entry.call.rule:
            line.rule_reason = rule.reason
        yield line
        for each in nested[line.entry.call.id] if line.entry else ():
            yield from with_nested(Line(each.call.created_at, each, depth=line.depth + 1))

    outer.sort(key=lambda line: line.at)
    _add_asides(outer, run.asked or "")
    return [line for top in outer for line in with_nested(top)]


def _add_asides(lines: list[Line], asked: str) -> None:
    busy_until, asking = None, None
    for line in lines:
        seconds = (line.at - busy_until).total_seconds() if busy_until else 0
        line.quiet = seconds if seconds >= _QUIET_SECONDS else 0
        ended = line.entry.call.ended_at if line.entry else None
        busy_until = max(filter(None, (busy_until, ended, line.at)))
        context = line.entry and line.entry.context
        said = str(context.get("input", "")).strip() if isinstance(context, dict) else ""
        if asking and hides_more(said, asked):
            asking.asked = asked = said
        elif said and said[:100] != asked[:100] and not hides_more(asked, said):  # only their starts are here
            asking = line
            line.asked = asked = said
