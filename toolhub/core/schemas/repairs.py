"""Reading `"5"` as 5 and `"[1, 2]"` as a list, where a schema allows no string. Clients send them so."""

import json
import re
from contextlib import suppress
from typing import Any

from toolhub.core.errors import RefusalError
from toolhub.core.schemas.applying import Applying, Path, items_of, schemas_at, type_of
from toolhub.core.values.jsonvalues import checked_copy

_MAY_BE_JSON = re.compile(r"\s*(?:[-\d\[{]|true|false|null)")


def repaired(value: Any, schemas: list[Any], applying: Applying, path: Path = ()) -> Any:
    """`value` itself, if it needs no repair to fit all of `schemas`. Otherwise a copy."""
    if isinstance(value, str):
        return _parsed(value, schemas, applying, path)
    suspects = [
        (step, item)
        for step, item in items_of(value)
        if isinstance(item, dict | list) or (isinstance(item, str) and _MAY_BE_JSON.match(item))
    ]
    parts, repairs = applying.parts(schemas, value) if suspects else [], {}
    for step, item in suspects:
        if (inner := schemas_at(parts, step)) and (
            better := repaired(item, inner, applying, (*path, step))
        ) is not item:
            repairs[step] = better
    if not repairs:
        return value
    if isinstance(value, dict):
        return value | repairs
    return [repairs.get(index, item) for index, item in enumerate(value)]


def _parsed(text: str, schemas: list[Any], applying: Applying, path: Path) -> Any:
    allowed = frozenset.intersection(*map(applying.types, schemas))
    if "string" not in allowed:
        with suppress(ValueError, RecursionError, RefusalError):
            value = checked_copy(json.loads(text), path)
            if type_of(value) in allowed:
                return repaired(value, schemas, applying, path) if isinstance(value, dict | list) else value
    return text
