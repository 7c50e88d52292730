"""Suggestions as the page lays them out: a section for each kind, and one card for a namespace's many."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import urlencode

from toolhub.core.sentences.operators import SHAPE, Operator
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.sentences.sentence import Clause, Sentence
from toolhub.core.sentences.words import Phrase, phrases, subject_in_words
from toolhub.core.sentences.writing import as_cel
from toolhub.core.suggestions.suggestion import (
    UNUSED_DAYS,
    Kind,
    Suggestion,
    repeats_in_words,
    unused_in_words,
)
from toolhub.core.text.lists import counted

_FEW_CARDS = 10  # of a kind, beside the other kinds
_MOST_CARDS = 100
_FEW_TOOLS = 3  # a namespace's, each of which gets its own card
_MOST_NAMED = 12

HEADINGS = {
    Kind.UNASKED: "Writes that run unasked",
    Kind.DENY: "Always denied",
    Kind.ALLOW: "Always approved",
    Kind.SCOPE: "Keys that reach more than they use",
    Kind.UNUSED: f"Unused for {UNUSED_DAYS} days",
}


@dataclass
class Card:
    members: Sequence[Suggestion]

    @property
    def first(self) -> Suggestion:
        return self.members[0]

    @property
    def is_group(self) -> bool:
        return len(self.members) > 1

    @cached_property
    def ids(self) -> str:
        return " ".join(each.id for each in self.members)

    @property
    def anchor(self) -> str:
        """Another for other contents, so that a card which has changed loads its what-if again."""
        return f"suggestion-{sha256(self.ids.encode()).hexdigest()[:12]}"

    @property
    def title(self) -> str:
        if not self.is_group:
            return self.first.title
        tools = f"{counted(len(self.members), 'tool')} in {self.first.namespace}"
        return f"Switch off {tools}" if self.first.kind == Kind.UNUSED else f"Ask before {tools} run"

    @property
    def summary(self) -> str:
        if not self.is_group:
            return str(self.first.evidence["summary"])
        if self.first.kind == Kind.UNUSED:
            return unused_in_words(_total(self.members, "tokens"), several=True)
        runs = counted(_total(self.members, "runs"), "time")
        return f"They write, or their names suggest it, and they need no approval. They have run {runs}."

    @property
    def named(self) -> Sequence[Suggestion]:
        return self.members[:_MOST_NAMED]

    @property
    def unnamed(self) -> int:
        return len(self.members[_MOST_NAMED:])

    @property
    def kept(self) -> list[tuple[str, int]]:
        """A key's namespaces, with how many tools it has used in each."""
        return list(self.first.evidence["used"].items())

    @property
    def calls_query(self) -> str:
        first = self.first
        wanted = {"tool": first.tool, "caller": first.key or first.evidence.get("caller")}
        return urlencode({name: value for name, value in wanted.items() if value})

    @property
    def editor_query(self) -> str:
        return _as_query(self.first.rule or {})

    @property
    def repeats(self) -> str:
        fields = self.first.evidence.get("repeats_only")
        return repeats_in_words(fields) if fields else ""

    @property
    def wider_query(self) -> str:
        """The rule without its lists of what came only once, for a person to weigh in the editor."""
        fields, clauses = self.first.evidence["repeats_only"], self.sentence.clauses if self.sentence else ()
        wider = tuple(
            Clause(each.subject, Operator.GIVEN)
            if each.operator is Operator.ONE_OF
            and each.subject.root == "args"
            and subject_in_words(each.subject) in fields
            else each
            for each in clauses
        )
        return _as_query((self.first.rule or {}) | ({"test": as_cel(Sentence(wider))} if wider else {}))

    @cached_property
    def sentence(self) -> Sentence | None:
        return sentence_of((self.first.rule or {}).get("test", ""))

    @property
    def conditions(self) -> list[list[Phrase]]:
        """Each is a line. Those about values come first, since they are what a person must judge."""
        return self._lines(fine_print=False)

    @property
    def fine_print(self) -> list[list[Phrase]]:
        return self._lines(fine_print=True)

    def _lines(self, *, fine_print: bool) -> list[list[Phrase]]:
        if not (self.sentence and self.sentence.clauses):
            return []
        if self.first.kind == Kind.DENY:
            return [] if fine_print else [list(phrases(self.sentence))]
        chosen = (each for each in self.sentence.clauses if _is_fine_print(each) == fine_print)
        return [list(phrases(Sentence((each,)))) for each in sorted(chosen, key=_is_long)]


class Section(NamedTuple):
    kind: Kind
    heading: str
    total: int
    tokens: int
    cards: list[Card]
    unlisted: int  # cards
    next_start: int


def sections(found: Sequence[Suggestion], *, grouped: bool, alone: bool, start: int) -> Iterator[Section]:
    """A kind that is shown `alone` has pages, of which this one begins at `start`."""
    for kind, heading in HEADINGS.items():
        if members := [each for each in found if each.kind == kind]:
            cards = _by_namespace(members) if grouped and kind in (Kind.UNASKED, Kind.UNUSED) else None
            cards = cards or [Card([each]) for each in members]
            first = start if alone and start < len(cards) else 0
            end = first + (_MOST_CARDS if alone else _FEW_CARDS)
            yield Section(
                kind,
                heading,
                len(members),
                _total(members, "tokens"),
                cards[first:end],
                len(cards[end:]),
                end,
            )


def _by_namespace(members: Sequence[Suggestion]) -> list[Card]:
    """What was applied or dismissed together is undone together."""
    groups = defaultdict(list)
    for each in members:
        groups[each.namespace, each.at].append(each)
    cards = []
    for group in groups.values():
        cards += [Card(group)] if len(group) > _FEW_TOOLS else [Card([each]) for each in group]
    if members[0].state == "open":
        cards.sort(key=lambda card: -_total(card.members, "tokens") - _total(card.members, "runs"))
    return cards


def _as_query(rule: dict[str, str]) -> str:
    # Escaped no more than it must be, since a proxy may refuse an address of over 8 KiB.
    return urlencode(rule, safe="()[],:!=?|/@<>")


def _total(members: Sequence[Suggestion], figure: str) -> int:
    return sum(each.evidence.get(figure, 0) for each in members)


def _is_long(clause: Clause) -> bool:
    """Such a line comes last, where it pushes no other out of sight."""
    return len(clause.values) > _MOST_NAMED


def _is_fine_print(clause: Clause) -> bool:
    return clause.operator in (*SHAPE, Operator.NO_NULL_ITEMS, Operator.MISSING)
