"""A sentence that a given call satisfies, for a person to start from."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from toolhub.core.errors import InvalidInputError
from toolhub.core.secrets.masking import holds_mask
from toolhub.core.sentences.operators import EQUALITY, TRUTH, Operator
from toolhub.core.sentences.sentence import Clause, Sentence, Value
from toolhub.core.sentences.subjects import Items, Step, Subject, argument
from toolhub.core.text.paths import within

_MOST_CLAUSES = 4
_MOST_READ = 200
_MOST_ITEMS = 10
_LONGEST_TEXT = 80
_DEEPEST = 3


def like(arguments: Mapping[str, Any], user: str, *, as_a_limit: bool) -> Sentence:
    """Numbers and folders come first. With `as_a_limit` a number is the most, and otherwise the least."""
    found = list(islice(_clauses((), [arguments], as_a_limit), _MOST_READ))
    found.sort(key=lambda clause: (clause.operator in TRUTH, clause.operator in EQUALITY))
    whom = [Clause(Subject("user"), Operator.IS, (user,))] if user else []
    return Sentence((*found[:_MOST_CLAUSES], *whom))


def _clauses(path: tuple[Step, ...], values: list[Any], as_a_limit: bool) -> Iterator[Clause]:
    """`values` are all that lie at this path: one, or one for each item of a list on the way."""
    if not values or len(path) > _DEEPEST or holds_mask([step for step in path if isinstance(step, str)]):
        return
    if all(isinstance(each, Mapping) for each in values):
        for name in islice(values[0], _MOST_READ):
            yield from _clauses((*path, name), [each.get(name) for each in values], as_a_limit)
    elif all(isinstance(each, list) and 0 < len(each) <= _MOST_ITEMS for each in values):
        yield from _clauses((*path, Items.EVERY), [item for each in values for item in each], as_a_limit)
    elif test := _test(values, as_a_limit):
        with suppress(InvalidInputError):
            yield Clause(argument(*path), *test)


def _test(values: list[Any], as_a_limit: bool) -> tuple[Operator, tuple[Value, ...]] | None:
    if all(each is True for each in values) or all(each is False for each in values):
        return Operator.TRUE if values[0] else Operator.FALSE, ()
    if all(type(each) in (int, float) for each in values):
        return (Operator.AT_MOST, (max(values),)) if as_a_limit else (Operator.AT_LEAST, (min(values),))
    if not all(isinstance(each, str) and each.isprintable() for each in values) or holds_mask(values):
        return None
    if folder := _folder(values):
        return Operator.INSIDE, (folder,)
    distinct = tuple(dict.fromkeys(values))
    if len(distinct) > _MOST_ITEMS or any(len(each) > _LONGEST_TEXT for each in distinct):
        return None
    return Operator.IS if len(distinct) == 1 else Operator.ONE_OF, distinct


def _folder(paths: list[str]) -> str:
    if not all(each.startswith("/") and len(each) <= 3 * _LONGEST_TEXT for each in paths):
        return ""
    folder = posixpath.commonpath([posixpath.dirname(posixpath.normpath(each)) for each in paths])
    with suppress(ValueError):
        # A line that starts with a program's path is no file's name.
        if folder != "/" and all(within(each, folder) and " -" not in each for each in paths):
            return folder
    return ""
