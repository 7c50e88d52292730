"""The commands of a shell line, if the line is plain enough that its text says all that will run."""

import re
from functools import cache
from typing import TYPE_CHECKING

from toolhub.core import limits

if TYPE_CHECKING:
    from tree_sitter import Language

Spans = list[list[tuple[int, int]]]  # for each command, the bytes at which its words start and end

# tree-sitter overlooks some expansions, and splits some words unlike bash. So this lists the plain forms,
# and the tree must agree with it.
_TOKEN = re.compile(
    rb"""
    (?P<word>(?![\#=~])(?:
        (?![=:]~)[\w%+,./:=@^~\#\x80-\xff-]   # bash expands a tilde after = and : too
      | \\[^\n]
      | '[^']*+'
      | "(?:[^"\\$`]|\\.|\$(?="))*+"
    )++)
    | (?P<operator>&&|\|\||\||;(?!;)|\n)
    | [ \t]++(?:\\\n)?
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*+)\"""", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\(?:\n|([$`"\\]))')
# A job, an assignment, a keyword, or a builtin that can run text or set a variable, as `printf -v` does.
_SHELL_WORDS = re.compile(
    r"""%.*|.*=.*|[.[]|alias|bg|bind|break|builtin|caller|case|command|compgen|complete|compopt|continue
    |coproc|declare|disown|do|done|elif|else|enable|esac|eval|exec|export|fc|fg|fi|for|function|getopts|hash
    |history|if|in|jobs|let|local|mapfile|printf|read|readarray|readonly|return|select|set|shift|shopt|source
    |test|then|time|trap|typeset|unalias|unset|until|wait|while""",
    re.VERBOSE | re.DOTALL,
)
_MEANINGS = {
    "$`": "a variable or a substitution",
    "<>": "a redirection",
    "*?[]": "a wildcard",
    "{}": "a brace",
    "()": "a parenthesis",
    "~:=": "a name that the shell may expand",
    "&": "a job in the background",
    ";": "a syntax error",
    "#": "a comment",
    "!": "an exclamation mark",
    "\\": "a backslash that ends a line inside a word",
    "'": "an open quote",
    '"': "an open quote, or a variable or a substitution in quotes",
}


def commands(line: str) -> list[list[str]]:
    """Each command as its words, with quotes removed. A line that is not plain raises `ValueError`."""
    # U+FFFD stands where a NUL was.
    if "\ufffd" in line or not line.replace("\n", "").replace("\t", "").isprintable():
        raise _not_plain("a control character")
    source = line.encode()
    if len(source) > limits.SHELL_LINE_BYTES:
        raise ValueError(f"the shell line is longer than the limit of {limits.SHELL_LINE_BYTES} bytes")
    spans = _scanned(source)
    found = [[_QUOTED.sub(_unquoted, source[start:end].decode()) for start, end in each] for each in spans]
    if not found:
        raise ValueError("the shell line is empty")  # as an empty list, it would pass any `all`
    if any(_SHELL_WORDS.fullmatch(words[0]) for words in found):
        raise _not_plain("a variable that is set, a keyword, or a builtin that can change what runs")
    # Last, since tree-sitter takes quadratic time over a broken `case` or a long, broken pipeline.
    if _parsed(source) != spans:
        raise _not_plain("a syntax error, or words that can be read in two ways")
    return found


def _scanned(source: bytes) -> Spans:
    found: Spans = [[]]
    position = 0
    while position < len(source):
        token = _TOKEN.match(source, position)
        if not token:
            sign = chr(source[position])
            raise _not_plain(next(text for signs, text in _MEANINGS.items() if sign in signs))
        if token["word"]:
            found[-1].append(token.span())
        elif token["operator"]:
            found.append([])
        position = token.end()
    if len(found) - 1 > limits.SHELL_OPERATORS:
        raise ValueError(f"the shell line has more than the limit of {limits.SHELL_OPERATORS} operators")
    return [command for command in found if command]


def _parsed(source: bytes) -> Spans | None:
    """None unless bash's grammar finds only simple commands, in lists and pipelines."""
    from tree_sitter import Parser

    found, unread = [], [Parser(_bash()).parse(source).root_node]
    while unread:
        node = unread.pop()
        if node.has_error or node.type not in ("program", "list", "pipeline", "command"):
            return None
        if node.type == "command":
            found.append([word.byte_range for word in node.children])
        else:
            unread += reversed(node.named_children)
    return found


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _unquoted(part: re.Match[str]) -> str:
    return part[1] or part[2] or _ESCAPED_IN_QUOTES.sub(r"\1", part[3] or "")


def _not_plain(what: str) -> ValueError:
    # The line itself may hold a secret, so it is not repeated.
    return ValueError(f"the shell line is not plain: it has {what}")
