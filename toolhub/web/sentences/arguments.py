"""The arguments that a sentence can be about, from tools' schemas."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from toolhub.core.errors import InvalidInputError
from toolhub.core.sentences import operators
from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.sentence import Kind, kind_of
from toolhub.core.sentences.subjects import Items, Subject, argument
from toolhub.core.sentences.words import subject_in_words
from toolhub.web.arguments.outline import Outline
from toolhub.web.sentences.choices import MOST_VALUES, SUITED, Choice

MOST_ARGUMENTS = 300
_PATH_NAME = re.compile(r"(path|file|filename|folder|dir|directory|cwd|source|destination)s?$", re.IGNORECASE)

_MOST_SHAPES = 50
_TYPES = {"string": "text", "integer": "number", "array": "list"} | {each: each for each in SUITED}
_KINDS: tuple[Kind, ...] = ("text", "number", "boolean")


def argument_choices(schemas: Iterable[Any]) -> list[Choice]:
    """One tool's are in its own order. Of several tools', the commonest are kept, in order of name."""
    each = [list(islice(_walk(schema), MOST_ARGUMENTS)) for schema in schemas]
    if len(each) == 1:
        places = {choice.subject.path: place for place, choice in enumerate(each[0])}
        return sorted(each[0], key=lambda choice: [places.get(path, 0) for path in _way_to(choice.subject)])
    merged: dict[Subject, Choice] = {}
    counts = Counter(choice.subject for choices in each for choice in choices)
    for choice in (choice for choices in each for choice in choices):
        merged[choice.subject] = _merged(merged.get(choice.subject, choice), choice)
    kept = [merged[subject] for subject, _ in counts.most_common(MOST_ARGUMENTS)]
    return sorted(kept, key=lambda one: (len(one.subject.path) > 1, subject_in_words(one.subject).casefold()))


def _way_to(subject: Subject) -> list[tuple[str | Items, ...]]:
    return [subject.path[: length + 1] for length in range(len(subject.path))]


def _merged(first: Choice, second: Choice) -> Choice:
    return replace(
        first,
        kind=first.kind if first.kind == second.kind else None,
        operators=list(dict.fromkeys([*first.operators, *second.operators])),
        values=list(dict.fromkeys([*first.values, *second.values]))[:MOST_VALUES],
        is_closed=False,
        is_required=False,
        hint=first.hint if first.hint == second.hint else "",
    )


def _walk(schema: Any) -> Iterator[Choice]:
    """Nearest first, so that a deep schema cannot crowd out a tool's own arguments."""
    unread = deque([(argument(), [Outline.of(schema)], True, frozenset[int]())])
    while unread:
        subject, outlines, is_required, above = unread.popleft()
        shapes = _shapes(outlines)
        if subject.path:
            yield _choice(subject, shapes, is_required)
        objects = [each for each in shapes if each.properties and id(each.properties) not in above]
        inside = above | {id(each.properties) for each in objects}  # so that a schema that holds itself ends
        steps = _steps(objects, shapes if subject.path else [])
        for step, children, must_be in islice(steps, MOST_ARGUMENTS - len(unread)):
            try:
                unread.append((argument(*subject.path, step), children, is_required and must_be, inside))
            except InvalidInputError:  # too deep, or a name that is not text
                continue


def _steps(
    objects: list[Outline], shapes: list[Outline]
) -> Iterator[tuple[str | Items, list[Outline], bool]]:
    for name in dict.fromkeys(name for each in objects for name in islice(each.properties, MOST_ARGUMENTS)):
        children = [each.child(name) for each in objects if name in each.properties]
        is_required = all(name in _listed(each.keywords.get("required")) for each in objects)
        # A rule sees the arguments with their defaults filled in.
        yield name, children, is_required or children[0].keywords.get("default") is not None
    if lists := [each for each in shapes if "list" in _types(each)]:
        for step in Items:
            yield step, [each.child(0) for each in lists], False


def _shapes(outlines: list[Outline]) -> list[Outline]:
    """Each schema, and those that it combines or chooses among."""
    found = list(outlines)
    for outline in islice(found, _MOST_SHAPES):  # it grows as it is read
        parts = [part for word in ("allOf", "anyOf", "oneOf") for part in _listed(outline.keywords.get(word))]
        found += [Outline(outline.root, part) for part in parts]
    return found[:_MOST_SHAPES]


def _choice(subject: Subject, shapes: list[Outline], is_required: bool) -> Choice:
    types = {each for shape in shapes for each in _types(shape)}
    values = [each for shape in shapes for each in _values(shape)]
    suited = [each for name in SUITED if name in (types or SUITED) for each in SUITED[name]]
    names = [step for step in subject.path if isinstance(step, str)]
    if "text" in types and not values and _PATH_NAME.search(names[-1]):
        suited = [*operators.FOLDERS, *suited]
    elif values or not types:
        suited = [Operator.IS, *suited]
    kinds = [kind for kind in _KINDS if kind in types]
    is_nullable = any("null" in _listed(shape.keywords.get("type")) for shape in shapes)
    return Choice(
        subject,
        kinds[0] if len(kinds) == 1 else None,
        list(dict.fromkeys([*suited, *operators.PRESENCE])),
        list(dict.fromkeys(values)),
        is_closed=bool(values) and all(_values(shape) for shape in shapes if _types(shape)),
        is_required=is_required and not is_nullable,
        hint=shapes[0].description,
    )


def _types(shape: Outline) -> set[str]:
    declared = {_TYPES[each] for each in map(str, _listed(shape.keywords.get("type"))) if each in _TYPES}
    implied = {name for name, word in (("object", "properties"), ("list", "items")) if word in shape.keywords}
    return declared or implied | set(map(kind_of, _values(shape)))


def _values(shape: Outline) -> list[Any]:
    given = [*_listed(shape.keywords.get("enum"))[: MOST_VALUES + 1], shape.keywords.get("const")]
    return [each for each in given if isinstance(each, str | int | float)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
