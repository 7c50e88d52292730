"""Whether a CEL test's answer depends on a secret that was erased from a recorded call."""

import re
from collections.abc import Mapping
from typing import Any

from toolhub.core import expressions
from toolhub.core.secrets.masking import MASK, holds_mask

_STEP = re.compile(r"""\.(\w+)\b(?!\s*\()|\["([^"\\]*)"\]|\['([^'\\]*)'\]""")
# Literals and comments are matched only to be skipped. A path is a variable and its constant steps.
_READ = re.compile(
    rf"{expressions.LITERAL}|(?P<has>\bhas\()?(?P<root>\b[A-Za-z_]\w*)"
    rf"(?P<steps>(?:{_STEP.pattern})*)(?(has)\))",
    re.DOTALL,
)
# Guards ask only what kind of thing an object or a list is, or which names an object has.
_KIND_BEFORE = "type("
_KIND_AFTER = re.compile(r" [!=]= \[\]|\.all\((\w+), \1 != null\)")
_NULL_AFTER = re.compile(r" [!=]= null\b")  # a null is never erased
_NAMES_BEFORE = " in "
_NAMES_AFTER = re.compile(r"\.(all|exists)\(|\[\w+\] [!=]= null\b")
_UNKNOWN = "dyn(1 / 0)"


def depends_on_erased(test: str, dialect: expressions.Dialect, facts: Mapping[str, Any]) -> bool:
    """Each read of an erased value becomes an error, which `&&` and `||` absorb when it does not matter."""

    def rewrite(read: re.Match[str]) -> str:
        if read["root"] not in facts:
            return read[0]
        path = ["".join(step) for step in _STEP.findall(read["steps"])]
        return _UNKNOWN if _is_erased(facts[read["root"]], path, read) else read[0]

    rewritten = _READ.sub(rewrite, test)
    return rewritten != test and not isinstance(expressions.evaluate(rewritten, dialect, facts), bool)


def _is_erased(value: Any, path: list[str], read: re.Match[str]) -> bool:
    for step in path:
        if not isinstance(value, dict):
            return holds_mask(value)
        if step not in value:
            return any(MASK in name for name in value)
        value = value[step]
    if read["has"] or _NULL_AFTER.match(read.string, read.end()):
        return False
    if isinstance(value, dict | list) and _reads_the_kind(read):
        return False
    return holds_mask(list(value) if isinstance(value, dict) and _reads_the_names(read) else value)


def _reads_the_kind(read: re.Match[str]) -> bool:
    test, start, end = read.string, read.start(), read.end()
    is_whole_operand = test.endswith(_KIND_BEFORE, 0, start) and test.startswith(")", end)
    return is_whole_operand or bool(_KIND_AFTER.match(test, end))


def _reads_the_names(read: re.Match[str]) -> bool:
    test, start, end = read.string, read.start(), read.end()
    is_whole_operand = test.endswith(_NAMES_BEFORE, 0, start) and not test.startswith(("[", "."), end)
    return is_whole_operand or bool(_NAMES_AFTER.match(test, end))
