"""The clauses that keep a call's arguments within the values that some calls had."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from toolhub.core.errors import InvalidInputError
from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.sentence import Clause
from toolhub.core.sentences.subjects import Items, Step, Subject, argument

Path = tuple[Step, ...]
_MOST_CLAUSES = 100  # more than a rule's test has room for


@dataclass
class Bounds:
    clauses: list[Clause] = field(default_factory=list)
    unrepeated: list[Subject] = field(default_factory=list)  # hardly a text came twice, as with an order's id


def bounds_of(calls: Sequence[dict[str, Any]], free: Collection[str] = ()) -> Bounds | None:
    """None when no sentence can say it, as for a field that was a text in one call and a list in another.

    The `free` arguments may have any value, or none.
    """
    bounds = Bounds()
    try:
        _bound_objects(bounds, (), calls, or_missing=False, free=free)
    except InvalidInputError:
        return None
    return bounds


def _bound(bounds: Bounds, path: Path, values: Sequence[Any], *, or_missing: bool) -> None:
    """`values` are all that were seen at `path`, but for nulls. With `or_missing`, some call had none."""
    types = set(map(type, values))
    if len(bounds.clauses) > _MOST_CLAUSES:
        raise InvalidInputError("There are too many fields.")
    if not values:
        bounds.clauses.append(Clause(argument(*path), Operator.MISSING))
    elif types == {dict}:
        _bound_objects(bounds, path, values, or_missing=or_missing)
    elif types == {list}:
        _bound_lists(bounds, path, values, or_missing)
    elif types <= {str, int, float, bool}:
        _bound_plain(bounds, argument(*path), values, or_missing)
    else:
        raise InvalidInputError("The values are of different kinds.")


def _bound_objects(
    bounds: Bounds,
    path: Path,
    objects: Sequence[dict[str, Any]],
    *,
    or_missing: bool,
    free: Collection[str] = (),
) -> None:
    fields: dict[str, list[Any]] = defaultdict(list)
    for each in objects:
        for name, value in each.items():
            fields[name].append(value)
    # To a clause, absent, null and [] are all "missing". To a tool they may be quite different things.
    present, not_null, not_empty = [], [], []
    for name in sorted(fields.keys() - free):
        values = fields[name]
        given = [value for value in values if value is not None]
        is_always_there = len(values) == len(objects)
        may_be_missing = or_missing or len(given) < len(objects)
        _bound(bounds, (*path, name), given, or_missing=may_be_missing)
        if may_be_missing or [] in given:
            present += [name] * is_always_there
            not_null += [name] * (len(given) == len(values))
            not_empty += [name] * bool(given and isinstance(given[0], list) and [] not in given)
    subject = argument(*path)
    bounds.clauses.append(Clause(subject, Operator.ONLY_FIELDS, tuple(sorted({*fields, *free})), or_missing))
    for operator, names in (
        (Operator.HAS_FIELDS, present),
        (Operator.NO_NULL_IN, not_null),
        (Operator.NO_EMPTY_LIST_IN, not_empty),
    ):
        if names:
            bounds.clauses.append(Clause(subject, operator, tuple(names), or_missing))


def _bound_lists(bounds: Bounds, path: Path, lists: Sequence[list[Any]], or_missing: bool) -> None:
    items = [item for each in lists for item in each]
    may_have_none = or_missing or not all(lists)
    # To a clause on the items, one that is null or [] is just as "missing" as no items are.
    if None in items or (may_have_none and any(isinstance(item, list) for item in items) and all(items)):
        raise InvalidInputError("No sentence tells these lists from others.")
    _bound(bounds, (*path, Items.EVERY), items, or_missing=may_have_none)
    if may_have_none or [] in items:
        bounds.clauses.append(Clause(argument(*path), Operator.NO_NULL_ITEMS, (), or_missing))


def _bound_plain(bounds: Bounds, subject: Subject, values: Sequence[Any], or_missing: bool) -> None:
    types = set(map(type, values))
    if types <= {int, float} and min(values) != max(values):
        bounds.clauses.append(Clause(subject, Operator.BETWEEN, (min(values), max(values)), or_missing))
        return
    # Python takes true for 1, and cannot sort texts among numbers.
    seen = sorted({(isinstance(value, str), isinstance(value, bool), value) for value in values})
    bounds.clauses.append(one_of(subject, [value for _, _, value in seen], or_missing=or_missing))
    if types == {str} and len(seen) > max(0.8 * len(values), 1) and not or_missing:
        bounds.unrepeated.append(subject)


def one_of(subject: Subject, values: Sequence[Any], *, or_missing: bool = False) -> Clause:
    return Clause(subject, Operator.IS if len(values) == 1 else Operator.ONE_OF, tuple(values), or_missing)
