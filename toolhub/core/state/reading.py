"""Reading a state from a file or a JSON value. Every fault names its place."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.policy.rules import MOST_RULES
from toolhub.core.state import oneringai
from toolhub.core.state.document import FORMAT, SECTIONS, VERSION, State
from toolhub.core.state.schema import Document
from toolhub.core.values.fields import checking
from toolhub.core.values.jsonvalues import shorten

# Read this much of a file: one byte more than the limit shows that it is too large.
READ_BYTES = limits.STATE_FILE_BYTES + 1


def parse_file(data: bytes) -> Any:
    """The JSON value in a file saved as UTF-8 or UTF-16, with or without a byte order mark."""
    limits.check_size("The file", len(data), limits.STATE_FILE_BYTES)
    if not data.strip():
        raise InvalidInputError("The file is empty.")
    try:
        return json.loads(data, object_pairs_hook=without_repeats, parse_float=_number)
    except json.JSONDecodeError as error:
        fault = f"is not JSON: {error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        fault = f"is not UTF-8 or UTF-16 text at line {line}. If it is a state, save it again as UTF-8"
    except RecursionError:
        fault = "is nested far deeper than any state"
    except InvalidInputError:
        raise
    except ValueError:
        fault = "holds a number with too many digits"
    raise InvalidInputError(f"The file {fault}.")


def _number(text: str) -> float:
    """To JSON, 5.0 is 5, and some writers know no difference."""
    return int(number) if (number := float(text)).is_integer() else number


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A merge in git can leave a name twice, and JSON would quietly keep only the last."""
    value = dict(pairs)
    if len(value) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidInputError(f"The file has {shorten(name, 200)!r} twice in one object. Keep one of them.")
    return value


def read_state(value: Any) -> State:
    """Check a document of Toolhub's or of oneringai's."""
    if not isinstance(value, Mapping):
        raise InvalidInputError(f"This is not a state: it must be a JSON object, not {_quoted(value)}.")
    if oneringai.recognises(value):
        _check_size(value, oneringai.SECTIONS)
        return oneringai.read(value)
    _check_heading(value)
    _check_size(value, (*SECTIONS, "rules"))
    with checking("The state"):
        return Document.model_validate(value).as_state()


def _check_heading(value: Mapping[str, Any]) -> None:
    if value.get("format") != FORMAT:
        found = f"its 'format' is {_quoted(value['format'])}" if "format" in value else "it has no 'format'"
        raise InvalidInputError(
            f"This is not a state: {found}. Toolhub reads its own exports, whose 'format' is {FORMAT!r}, "
            "and oneringai's getState() files."
        )
    version = value.get("version")
    if type(version) is not int or version < 1:
        raise InvalidInputError(f"The state: 'version' must be 1 to {VERSION} (got {_quoted(version)}).")
    if version > VERSION:
        raise InvalidInputError(
            f"The state's 'version' is {_quoted(version)}, and this Toolhub reads up to {VERSION}. "
            "Upgrade Toolhub to read it."
        )


def _check_size(value: Mapping[str, Any], sections: tuple[str, ...]) -> None:
    for section in sections:
        most = MOST_RULES if section == "rules" else limits.TOOLS
        if isinstance(entries := value.get(section), Mapping | list) and len(entries) > most:
            raise TooLargeError(f"The state's {section!r} has more than the limit of {most:,} entries.")


def _quoted(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    return shorten(repr(value), 60)
