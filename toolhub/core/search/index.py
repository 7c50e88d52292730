"""Ranking tools for a query, by BM25 and by their names.

A score depends only on the tools among which one searches, so an order tells nothing of the others.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

from toolhub.core import limits
from toolhub.core.search.names import Names
from toolhub.core.search.terms import terms
from toolhub.core.search.texts import Text

_K1 = 1.2
_B = 0.75
# BM25 takes the average. With a constant, one tool can be added without weighing all the others again.
_USUAL_LENGTH = 30
_MOST_TERMS_OF_A_TOOL = 400
_MOST_TERMS_OF_A_QUERY = 64
# Terms count from the rarest. Past this many matches, or if most tools have it, one only reorders the best.
_MOST_MATCHES = 20_000
_REORDERED = 200


@dataclass(frozen=True, slots=True)
class _Indexed:
    texts: tuple[Text, ...]
    terms: tuple[str, ...]


class Index:
    """Not safe for two threads at once."""

    def __init__(self) -> None:
        self._tools: dict[str, _Indexed] = {}
        self._names = Names()
        self._weights: dict[str, dict[str, float]] = {}  # by term, then by tool

    def put(self, name: str, texts: tuple[Text, ...]) -> None:
        if name in self._tools and self._tools[name].texts == texts:
            return
        self.remove(name)
        weights = _weights_of(texts)
        for term, weight in weights.items():
            self._weights.setdefault(term, {})[name] = weight
        self._tools[name] = _Indexed(texts, tuple(weights))
        self._names.add(name)

    def remove(self, name: str) -> None:
        if indexed := self._tools.pop(name, None):
            self._names.remove(name)
            for term in indexed.terms:
                del self._weights[term][name]
                if not self._weights[term]:
                    del self._weights[term]

    def ranked(self, query: str, among: frozenset[str], limit: int) -> list[str]:
        """The names that match any word, best first. Equals are in alphabetical order."""
        query = query[: limits.QUERY_LENGTH].strip()
        scores = self._scores(_query_terms(query), among)
        for name, score in self._names.scores(query, among, limit).items():
            scores[name] = scores.get(name, 0) + score
        return _best(scores, limit)

    def with_every_term(self, query: str, among: frozenset[str]) -> frozenset[str]:
        """Or with the whole query in their names."""
        holders = [self._weights.get(term, {}) for term in _query_terms(query)]
        named = frozenset(self._names.scores(query, among, len(among)))
        return named | among.intersection(*holders) if holders else named

    def _scores(self, wanted: list[str], among: frozenset[str]) -> dict[str, float]:
        known = [self._weights[term] for term in wanted if term in self._weights]
        counted = sorted(((len(among.intersection(each)), each) for each in known), key=itemgetter(0))
        scores: dict[str, float] = {}
        best: list[str] = []
        matches = 0
        for count, weights in counted:
            rarity = math.log(1 + (len(among) - count + 0.5) / (count + 0.5))
            matches += count
            says_little = matches > _MOST_MATCHES or count > max(len(among) / 2, _MOST_MATCHES / 10)
            if says_little and len(scores) >= _REORDERED:
                best = best or _best(scores, _REORDERED)
                scores.update({name: scores[name] + rarity * weights.get(name, 0) for name in best})
            else:
                so_far = scores.get
                scores.update(
                    {name: so_far(name, 0) + rarity * each for name, each in weights.items() if name in among}
                )
        return scores


def _best(scores: dict[str, float], count: int) -> list[str]:
    least = min(sorted(scores.values())[-count:], default=0)
    names = sorted([name for name, score in scores.items() if score >= least])
    return sorted(names, key=scores.__getitem__, reverse=True)[:count]


def _query_terms(query: str) -> list[str]:
    return list(dict.fromkeys(terms(query)))[:_MOST_TERMS_OF_A_QUERY]


def _weights_of(texts: tuple[Text, ...]) -> dict[str, float]:
    counts = defaultdict[str, float](float)
    length = 0.0
    for words, weight, lengthens in texts:
        for term in terms(words):
            counts[term] += weight
            length += weight if lengthens else 0
    damping = _K1 * (1 - _B + _B * length / _USUAL_LENGTH)
    # Terms with the same count share one float, to save memory.
    weights = {count: count * (_K1 + 1) / (count + damping) for count in set(counts.values())}
    return {term: weights[count] for term, count in islice(counts.items(), _MOST_TERMS_OF_A_TOOL)}
