"""CEL expressions, compiled once and true only when they evaluate to `true`."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, Literal

from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.text.paths import within
from toolhub.core.text.shell_lines import commands
from toolhub.core.values.jsonvalues import shorten, storable

Dialect = Literal["condition", "rule"]

_NOISE = re.compile(r"^[A-Z_]+: (ERROR: <input>:)?| \[[A-Z_]+\]$| \(in container ''\)")
# A text or a comment, in which a name means nothing.
LITERAL = (
    r"""[rR][bB]?(?:\"{3}.*?\"{3}|'{3}.*?'{3}|"[^"]*"|'[^']*')|(?P<q>\"{3}|'{3}|"|')(?:\\.|[^\\])*?(?P=q)"""
    r"|//[^\n]*"
)
_NAME = re.compile(rf"{LITERAL}|(?P<name>(?<!\w)(?<![\w)\]]\.)[A-Za-z_]\w*)", re.DOTALL)
_FIELD_NAME = re.compile(r"[\w-]*")


@cache
def _environment(dialect: Dialect) -> Any:
    text, mapping = cel.Type.STRING, cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    variables = {
        "input": text,
        "mode": text,
        "current_task": text,
        "recent_tools": cel.Type.List(text),
        "custom": mapping,
        "caller": text,
    }
    if dialect == "rule":
        variables |= {"args": mapping, "tool": text, "user": text, "groups": cel.Type.List(text)}
        variables |= {"access": text, "tags": cel.Type.List(text), "earlier": cel.Type.List(mapping)}
    return cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings()], functions=_functions())


def _functions() -> list[Any]:
    """What one of these raises becomes an error value in the expression."""
    kind = cel.Type
    text, texts = kind.STRING, kind.List(kind.STRING)
    # The library never picks an overload that takes `dyn`, so each kind of JSON value has its own.
    values = [
        kind.Map(kind.DYN, kind.DYN),
        kind.List(kind.DYN),
        text,
        kind.INT,
        kind.DOUBLE,
        kind.BOOL,
        kind.NULL,
    ]
    overloads = {
        "commands": [cel.Overload("commands", kind.List(texts), [text], impl=commands)],
        "within": [cel.Overload("within", kind.BOOL, [text, text], impl=within)],
        "strings": [
            cel.Overload(f"strings_{n}", texts, [each], impl=_strings) for n, each in enumerate(values)
        ],
    }
    return [cel.FunctionDecl(name, each) for name, each in overloads.items()]


def _strings(value: Any) -> list[str]:
    """Every text at any depth. A key counts where it is data, such as a file's path, and no field's name."""
    found, unread = [], [value]
    while unread:
        item = unread.pop()
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, list):
            unread += reversed(item)
        elif isinstance(item, dict):
            found += [key for key in item if isinstance(key, str) and not _FIELD_NAME.fullmatch(key)]
            unread += item.values()
    return found


@lru_cache(maxsize=16_384)
def compiled(source: str, dialect: Dialect) -> Any:
    """Compile an expression, or raise an error that points at its fault."""
    if storable(source) != source:
        raise InvalidInputError("The expression holds a character that is not text.")
    if not source.strip():
        raise InvalidInputError("The expression is empty.")
    if len(source.encode()) > limits.EXPRESSION_BYTES:
        raise TooLargeError(f"The expression is longer than the limit of {limits.EXPRESSION_BYTES} bytes.")
    try:
        program = _environment(dialect).compile(source)
    except RuntimeError as error:
        raise InvalidInputError(f"The expression is not valid CEL: {_NOISE.sub('', str(error))}") from None
    kind = program.return_type().name()
    if kind not in ("BOOL", "DYN"):
        raise InvalidInputError(f"The expression gives a {kind.lower()}; it must give true or false.")
    return program


@lru_cache(maxsize=16_384)
def names_in(source: str) -> frozenset[str]:
    """Every variable that the expression may read is among these."""
    return frozenset(filter(None, (match["name"] for match in _NAME.finditer(source))))


def bound(dialect: Dialect, facts: Mapping[str, Any]) -> Any:
    """Facts that many expressions can share. Binding them costs more than evaluating one."""
    return _environment(dialect).Activation(data=facts)


def evaluate(source: str, dialect: Dialect, facts: Any) -> bool | str:
    """True, False, or the reason why the expression gave neither. `facts`: from `to_cel`, or `bound`."""
    try:
        program = compiled(source, dialect)
        outcome = program.eval(data=facts) if isinstance(facts, dict) else program.eval(facts)
    except (RuntimeError, InvalidInputError, TooLargeError) as error:
        return _NOISE.sub("", str(error))
    value = outcome.value()
    if isinstance(value, bool):
        return value
    if outcome.type() == cel.Type.ERROR:
        return shorten(_NOISE.sub("", str(value)), 300)
    return f"it gave a {outcome.type().name().lower()}, not true or false"


def to_cel(value: Any, depth: int = 0) -> Any:
    """A value as CEL can see all of it: the library stops at a NUL and rejects foreign types."""
    if isinstance(value, str):
        return storable(value)
    if value is None or isinstance(value, bool | float):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**63 else float(value)
    if depth > limits.JSON_DEPTH:
        return None
    if isinstance(value, Mapping):
        return {storable(str(key)): to_cel(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [to_cel(item, depth + 1) for item in value]
    return f"<{type(value).__name__}>"
