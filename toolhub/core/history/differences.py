"""What an event changed, field by field."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from toolhub.core.policy.sign_offs import lacking, tallies_of
from toolhub.core.policy.users import with_mark
from toolhub.core.values.jsonvalues import shorten

_MOST = 12
_DEPTH = 2
_LENGTH = 300


class Difference(NamedTuple):
    """An empty side had no value."""

    field: str
    before: str
    after: str

    def __str__(self) -> str:
        change = f"{self.before} → {self.after or 'unset'}" if self.before else self.after
        return f"{self.field}: {change}" if self.field else change


def changed_fields(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return [name for name in after if before.get(name) != after[name]]


def sides_of(
    fields: Collection[str], before: Mapping[str, Any], after: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """An event's `before` and `after`, which hold only the fields that it is about."""
    return {name: before.get(name) for name in fields}, {name: after[name] for name in fields}


def summary(before: Any, after: Any, data: Mapping[str, Any]) -> list[Difference]:
    """An event's fields before and after, then what else it notes."""
    found = list(_differences(before, after))
    if "call_id" in data:
        data = _about_call(data)
    said = {each.field for each in found}
    found += _differences(None, {name: value for name, value in data.items() if name not in said})
    return (
        found
        if len(found) <= _MOST
        else [*found[:_MOST], Difference("", "", f"and {len(found) - _MOST:,} more")]
    )


def _about_call(data: Mapping[str, Any]) -> dict[str, Any]:
    """The call's own record has the rest."""
    tallies = tallies_of(data.get("sign_offs"))
    facts = {
        "user": data.get("user") and with_mark(data["user"], data["user_verified"]),
        "reason": data.get("reason"),
        "edited": data.get("edited"),
        "signed by": ", ".join(dict.fromkeys(name for each in tallies for name in each.given)),
        "needs": data.get("status") == "pending" and lacking(tallies),
    }
    return {name: value or None for name, value in facts.items()}


def _differences(before: Any, after: Any, path: tuple[str, ...] = ()) -> Iterator[Difference]:
    if len(path) < _DEPTH and all(isinstance(side, dict | None) for side in (before, after)):
        before, after = before or {}, after or {}
        for name in before | after:
            yield from _differences(before.get(name), after.get(name), (*path, name))
    elif (sides := (_text(before), _text(after)))[0] != sides[1]:
        yield Difference(".".join(path), *(shorten(side, _LENGTH) for side in sides))


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
