"""A coding agent's arguments that read better as code: a command, and a file's edit as a difference."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby, islice
from typing import Any, Literal, NamedTuple

from toolhub.core.hooks.tools import FILE_EDITORS, PATCH, SHELLS
from toolhub.core.secrets.masking import MASK

_MOST_ALIGNED = 200  # lines; aligning takes quadratic time, so longer texts are shown one after the other
_MOST_EDITS = 50
_MOST_RUNS = 300  # each is an element, and more would swamp the browser
_CHANGES = {"+": "added", "-": "removed", "*": "heading"}  # a patch names its files after `***`


class Code(NamedTuple):
    path: str
    kind: Literal["command", "difference"]
    text: str
    description: str = ""


def split_code(tool: str, arguments: dict[str, Any]) -> tuple[list[Code], dict[str, Any]]:
    """The code, and all the other arguments. `tool` is the agent's own name for it."""
    command, content, edits = (arguments.get(name) for name in ("command", "content", "edits"))
    if tool in (*SHELLS, PATCH) and isinstance(command, str):
        shown = Code("command", "difference" if tool == PATCH else "command", command)
        return [shown], _without(arguments, "command")
    if tool not in FILE_EDITORS:
        return [], arguments
    if _is_edit(arguments):
        return [_edit("old_string → new_string", arguments)], _besides_edit(arguments)
    if isinstance(content, str) and content:
        whole = Code("content", "difference", _signed("+", content), "It replaces all that the file holds.")
        return [whole], _without(arguments, "content")
    if isinstance(edits, list) and 0 < len(edits) <= _MOST_EDITS and all(map(_is_edit, edits)):
        code = [_edit(f"edits[{index}]", each) for index, each in enumerate(edits)]
        options = [_besides_edit(each) for each in edits]
        return code, _without(arguments, "edits") | ({"edits": options} if any(options) else {})
    return [], arguments


def runs(difference: str) -> list[tuple[str, str]]:
    """The text in stretches of lines, each with what happens to it. The signs stay in the text."""
    lines = (f"{line}\n" for line in difference.split("\n"))
    grouped = groupby(lines, lambda line: _CHANGES.get(line[0], "kept"))
    found = [(change, "".join(group)) for change, group in islice(grouped, _MOST_RUNS + 1)]
    return found if len(found) <= _MOST_RUNS else [("plain", difference)]


def _is_edit(value: Any) -> bool:
    """Not one with a mask: two different secrets would pass for no change."""
    texts = [value.get("old_string"), value.get("new_string")] if isinstance(value, dict) else [None]
    return all(isinstance(text, str) and MASK not in text for text in texts)


def _besides_edit(edit: dict[str, Any]) -> dict[str, Any]:
    return _without(edit, "old_string", "new_string")


def _without(arguments: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in names}


def _edit(path: str, edit: dict[str, Any]) -> Code:
    return Code(path, "difference", "\n".join(_difference(edit["old_string"], edit["new_string"])))


def _difference(old: str, new: str) -> Iterator[str]:
    """Every line of both texts: none is left out for being unchanged."""
    if not (old and new) or old.count("\n") + new.count("\n") > _MOST_ALIGNED:
        yield from (_signed(sign, text) for sign, text in (("-", old), ("+", new)) if text)
        return
    before, after = old.split("\n"), new.split("\n")
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        yield from (f"{' ' if change == 'equal' else '-'}{line}" for line in before[old_start:old_end])
        if change != "equal":
            yield from (f"+{line}" for line in after[new_start:new_end])


def _signed(sign: str, text: str) -> str:
    return sign + text.replace("\n", f"\n{sign}")
