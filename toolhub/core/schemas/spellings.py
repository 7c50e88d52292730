"""Schemas in the words of older drafts and of OpenAPI, rewritten as they were meant."""

from toolhub.core.schemas.subschemas import Json

_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}


def respell(parts: list[Json], *, tuples: bool) -> None:
    """In place. `tuples` also rewrites a list of `items`, which is right before draft 2020-12."""
    flagged = {id(part) for part in parts if part.get("required") is True}
    for part in parts:
        for keyword in [name for name, value in part.items() if value is None]:
            if keyword not in ("default", "const"):  # some generators write every unset keyword as null
                del part[keyword]
        _respell_bounds(part)
        _respell_required(part, flagged)
        if "examples" in part and not isinstance(part["examples"], list):
            part["examples"] = [part["examples"]]
        if tuples and isinstance(part.get("items"), list):
            part["prefixItems"], part["items"] = part["items"], part.pop("additionalItems", {})


def _respell_bounds(part: Json) -> None:
    for exclusive, inclusive in _BOUNDS.items():
        if isinstance(part.get(exclusive), bool) and part.pop(exclusive) and inclusive in part:
            part[exclusive] = part.pop(inclusive)


def _respell_required(part: Json, flagged: set[int]) -> None:
    if isinstance(part.get("required"), bool):
        del part["required"]
    properties, listed = part.get("properties", {}), part.get("required", [])
    if isinstance(properties, dict) and isinstance(listed, list):
        names = [*listed, *(name for name, each in properties.items() if id(each) in flagged)]
        if names:
            part["required"] = list({repr(name): name for name in names}.values())
