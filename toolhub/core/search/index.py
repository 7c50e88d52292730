"""Ranking tools for a query, by BM25 and by their names.

A score depends only on the tools among which one searches, so an order tells nothing of the others.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from toolhub.core import limits
from toolhub.core.search.terms import squeezed, terms
from toolhub.core.search.texts import Text

_K1 = 1.2
_B = 0.75
# BM25 takes the average. With a constant, one tool can be added without weighing all the others again.
_USUAL_LENGTH = 30
_MOST_TERMS_OF_A_TOOL = 400
_MOST_TERMS_OF_A_QUERY = 64
# Past this many matches of its rarer terms, a query's commoner ones only reorder the best so far.
_MOST_MATCHES = 20_000
_REORDERED = 200
_MOST_WORDS_OF_A_NAME = 6
_EXACT = 10_000.0  # more than any sum of terms


@dataclass(frozen=True, slots=True)
class _Indexed:
    texts: tuple[Text, ...]
    terms: tuple[str, ...]


class Index:
    """Not safe for two threads at once."""

    def __init__(self) -> None:
        self._tools: dict[str, _Indexed] = {}
        self._squeezed_names: dict[str, str] = {}
        self._weights: dict[str, dict[str, float]] = {}  # by term, then by tool

    def put(self, name: str, texts: tuple[Text, ...]) -> None:
        if name in self._tools and self._tools[name].texts == texts:
            return
        self.remove(name)
        weights = _weights_of(texts)
        for term, weight in weights.items():
            self._weights.setdefault(term, {})[name] = weight
        self._tools[name] = _Indexed(texts, tuple(weights))
        self._squeezed_names[name] = squeezed(name)

    def remove(self, name: str) -> None:
        if indexed := self._tools.pop(name, None):
            del self._squeezed_names[name]
            for term in indexed.terms:
                del self._weights[term][name]
                if not self._weights[term]:
                    del self._weights[term]

    def ranked(self, query: str, among: frozenset[str], limit: int) -> list[str]:
        """The names that match any word, best first. Equals are in alphabetical order."""
        query = query[: limits.QUERY_LENGTH].strip()
        scores = self._scores(_query_terms(query), among)
        for name, score in self._name_scores(query, among).items():
            scores[name] += score
        least = min(heapq.nlargest(limit, scores.values()), default=0)
        best = sorted(name for name, score in scores.items() if score >= least)
        return sorted(best, key=scores.__getitem__, reverse=True)[:limit]

    def with_every_term(self, query: str, among: frozenset[str]) -> frozenset[str]:
        wanted = _query_terms(query)
        return among.intersection(*(self._weights.get(term, ()) for term in wanted or [""]))

    def _scores(self, wanted: list[str], among: frozenset[str]) -> defaultdict[str, float]:
        matches: list[tuple[Collection[str], dict[str, float]]] = [
            (among.intersection(weights), weights) for term in wanted if (weights := self._weights.get(term))
        ]
        scores, seen, best = defaultdict[str, float](float), 0, None
        for names, weights in sorted(matches, key=lambda each: len(each[0])):
            rarity = math.log(1 + (len(among) - len(names) + 0.5) / (len(names) + 0.5))
            if (seen := seen + len(names)) > _MOST_MATCHES and scores:
                best = best or heapq.nlargest(_REORDERED, sorted(scores), key=scores.__getitem__)
                names = [name for name in best if name in weights]
            for name in names:
                scores[name] += rarity * weights[name]
        return scores

    def _name_scores(self, query: str, among: frozenset[str]) -> dict[str, float]:
        """A whole name comes first. A part of one counts for less than a word does, but is found."""
        words, whole = query.split(), squeezed(query)
        if not whole or len(words) > _MOST_WORDS_OF_A_NAME:
            return {}
        parts = sorted(map(squeezed, words), key=len, reverse=True)
        longest = parts[0]
        found = {name: own for name, own in self._squeezed_names.items() if longest in own and name in among}
        for part in parts[1:]:
            found = {name: own for name, own in found.items() if part in own}
        scores = {name: min(len(whole) / len(own), 1) for name, own in found.items()}
        for name in [name for name, own in found.items() if own.endswith(whole)]:
            without_provider = squeezed(name.partition("__")[2])
            scores[name] += _EXACT * (4 * (name == query) + 2 * (found[name] == whole))
            scores[name] += _EXACT * (without_provider == whole)
        return scores


def _query_terms(query: str) -> list[str]:
    return list(dict.fromkeys(terms(query)))[:_MOST_TERMS_OF_A_QUERY]


def _weights_of(texts: tuple[Text, ...]) -> dict[str, float]:
    counts = defaultdict[str, float](float)
    for words, weight in texts:
        for term in terms(words):
            counts[term] += weight
    damping = _K1 * (1 - _B + _B * sum(counts.values()) / _USUAL_LENGTH)
    # Terms with the same count share one float, to save memory.
    weights = {count: count * (_K1 + 1) / (count + damping) for count in set(counts.values())}
    return {term: weights[count] for term, count in islice(counts.items(), _MOST_TERMS_OF_A_TOOL)}
