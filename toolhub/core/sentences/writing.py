"""A sentence as CEL. Stored rules reopen only while this writes the same text, so only add to it."""

import json
import re
from collections.abc import Sequence

from toolhub.core.sentences.operators import EQUALITY, ORDER, PRESENCE, SHAPE, Operator
from toolhub.core.sentences.sentence import Clause, Sentence, Value, kind_of
from toolhub.core.sentences.subjects import Items, Step

JOINS = {"all": " && ", "any": " || "}

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_RESERVED = re.compile(
    "true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace"
    "|return|var|void|while"
)
_TYPES = {"text": ["string"], "number": ["int", "double"], "boolean": ["bool"]}


def as_cel(sentence: Sentence) -> str:
    if len(sentence.clauses) == 1:
        return clause_as_cel(sentence.clauses[0])
    return JOINS[sentence.join].join(
        f"({clause_as_cel(clause)})" if clause.subject.path else clause_as_cel(clause)
        for clause in sentence.clauses
    )


def clause_as_cel(clause: Clause) -> str:
    root, path = clause.subject.root, clause.subject.path
    if root == "custom":
        return _attribute(clause)
    if root == "texts":
        return f"strings(args).exists(s, {_test(clause, 's')})"
    return _argument(clause, root, path, 0) if path else _test(clause, root)


def _argument(clause: Clause, x: str, path: Sequence[Step], depth: int) -> str:
    """Guards down to the next list or to the value, and then its test. `x` is `args`, or a list's item."""
    guards = [(f"{x} != null", f"{x} == null")] if depth else []  # each says "given", and "missing"
    for position, step in enumerate(path):
        if isinstance(step, Items):
            # On no items `all` is true and `exists` is false, where the answer must be `or_missing`.
            if (step is Items.EVERY) != clause.or_missing:
                guards.append((f"{x} != []", f"{x} == []"))
            item = f"item{depth + 1}" if depth else "item"
            inner = _argument(clause, item, path[position + 1 :], depth + 1)
            test = f"{x}.{'all' if step is Items.EVERY else 'exists'}({item}, {inner})"
            return _guarded(guards, [_typed(x, ["list"], test, "list")], or_missing=clause.or_missing)
        has, x = _field(x, step)
        guards += [(has, f"!{has}"), (f"{x} != null", f"{x} == null")]
    if clause.operator in PRESENCE:
        return _guarded(guards, [], or_missing=clause.operator is Operator.MISSING)
    return _guarded(guards, [_strict_test(clause, x)], or_missing=clause.or_missing)


def _guarded(guards: list[tuple[str, str]], tests: list[str], *, or_missing: bool) -> str:
    return (" || " if or_missing else " && ").join([*(guard[or_missing] for guard in guards), *tests])


def _field(x: str, name: str) -> tuple[str, str]:
    """Whether `x` has the field, and the field. Reading it is an error unless `x` is an object."""
    if _IDENTIFIER.fullmatch(name) and not _RESERVED.fullmatch(name):
        return f"has({x}.{name})", f"{x}.{name}"
    key = _literal(name)
    or_no_object = "" if x == "args" else f" || type({x}) != map"  # `in` would search a list
    return f"({key} in {x}{or_no_object})", f"{x}[{key}]"


def _strict_test(clause: Clause, x: str) -> str:
    """Most of CEL's operators give an error on the wrong type. These would quietly say no."""
    if clause.operator in SHAPE:
        return _typed(x, ["map"], _test(clause, x), "object")
    if clause.operator is Operator.NO_NULL_ITEMS:
        return _typed(x, ["list"], _test(clause, x), "list")
    if clause.operator not in EQUALITY:
        return _test(clause, x)
    kinds = sorted(set(map(kind_of, clause.values)))
    return _typed(x, [name for kind in kinds for name in _TYPES[kind]], _test(clause, x), " or ".join(kinds))


def _typed(x: str, types: list[str], test: str, wanted: str) -> str:
    """CEL has no way to raise an error, but a conversion that fails is one."""
    fits = f"== {types[0]}" if len(types) == 1 else f"in [{', '.join(types)}]"
    return f'(type({x}) {fits} ? {test} : bool("no {wanted}"))'


def _attribute(clause: Clause) -> str:
    """An attribute is read as text, so that 3 and true match however an admin typed them."""
    key, operator = _literal(str(clause.subject.path[0])), clause.operator
    x, guards = f"custom[{key}]", [(f"{key} in custom", f"!({key} in custom)")]
    if operator in PRESENCE:
        return _guarded(guards, [], or_missing=operator is Operator.MISSING)
    if operator in ORDER:
        test = _test(clause, f"double(string({x}))", [repr(float(value)) for value in clause.values])
    else:
        test = _test(clause, f"string({x})")
    if operator in (Operator.CONTAINS, Operator.NOT_CONTAINS):
        among = f"{x}.exists(each, string(each) == {_literal(clause.values[0])})"
        test = f"(type({x}) == list ? {'!' * (operator is Operator.NOT_CONTAINS)}{among} : {test})"
    return _guarded(guards, [test], or_missing=clause.or_missing)


def _test(clause: Clause, x: str, literals: Sequence[str] = ()) -> str:
    literals = literals or [_literal(value) for value in clause.values]
    first_two = dict(zip("ab", literals, strict=False))
    return clause.operator.cel.format(x=x, all=f"[{', '.join(literals)}]", **first_two)


def _literal(value: Value) -> str:
    """JSON's texts and numbers are CEL's too, so what is typed never becomes code."""
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    return json.dumps(value, ensure_ascii=False)
