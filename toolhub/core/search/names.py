"""Matching a query to whole names and to parts of names, however either is punctuated."""

from collections.abc import Iterable
from itertools import islice

from toolhub.core.search.terms import squeezed

_MOST_WORDS = 6
_MOST_PARTIAL = 200
_EXACT = 10_000.0  # more than any sum of terms


class Names:
    def __init__(self) -> None:
        self._squeezed: dict[str, str] = {}
        self._by_short_name: dict[str, set[str]] = {}
        self._shortest_first: list[tuple[str, str]] | None = None

    def add(self, name: str) -> None:
        self._squeezed[name] = squeezed(name)
        self._by_short_name.setdefault(_short(name), set()).add(name)
        self._shortest_first = None

    def remove(self, name: str) -> None:
        del self._squeezed[name]
        self._by_short_name[short := _short(name)].remove(name)
        if not self._by_short_name[short]:
            del self._by_short_name[short]
        self._shortest_first = None

    def scores(self, query: str, among: frozenset[str], limit: int) -> dict[str, float]:
        """A whole name comes first. A part of one counts for less than a word does, but is found."""
        whole, words = squeezed(query), query.split()
        scores = {}
        if whole and len(words) <= _MOST_WORDS:
            for name, own in islice(self._holding(words, among), max(limit, _MOST_PARTIAL)):
                scores[name] = 2 * _EXACT if own == whole else min(len(whole) / len(own), 1)
        for name in among.intersection(self._by_short_name.get(whole, ()) if whole else ()):
            scores[name] = scores.get(name, 0) + _EXACT
        if query in among:
            scores[query] = 4 * _EXACT
        return scores

    def _holding(self, words: list[str], among: frozenset[str]) -> Iterable[tuple[str, str]]:
        if self._shortest_first is None:
            self._shortest_first = sorted(self._squeezed.items(), key=lambda each: (len(each[1]), each[0]))
        longest, *others = sorted(map(squeezed, words), key=len, reverse=True)
        found: Iterable[tuple[str, str]] = (each for each in self._shortest_first if longest in each[1])
        for word in others:
            found = _with(word, found)
        return (each for each in found if each[0] in among)


def _with(word: str, names: Iterable[tuple[str, str]]) -> Iterable[tuple[str, str]]:
    return (each for each in names if word in each[1])


def _short(name: str) -> str:
    """Without its upstream or its app, as `push` is of `git__push`."""
    return squeezed(name.partition("__")[2] or name)
