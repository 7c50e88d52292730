"""Finding secrets in arguments by their names, hiding them, and putting them back after an edit."""

import re
from collections.abc import Collection, Container
from functools import lru_cache
from typing import Any

from toolhub.core.values.jsonvalues import canonical

MASK = "[hidden]"

_SECRET_ENDINGS = (
    *("password", "passwords", "passwordconfirm", "passwordconfirmation", "passwd", "passphrase"),
    *("secret", "secrets", "token", "authorization", "cookie", "cookies", "credential", "credentials"),
    *("apikey", "apikeys", "accesskey", "privatekey", "secretkey"),
)
# A model must be able to read these back to ask for the next page.
_CURSOR_ENDINGS = ("pagetoken", "nexttoken", "continuationtoken", "paginationtoken", "synctoken")


@lru_cache(maxsize=4096)
def _is_secret_name(name: str) -> bool:
    letters = re.sub(r"[^a-z]", "", name.lower())
    return letters.endswith(_SECRET_ENDINGS) and not letters.endswith(_CURSOR_ENDINGS)


def is_secret(name: str, sensitive: Collection[str] = (), not_sensitive: Container[str] = ()) -> bool:
    return name in sensitive or (_is_secret_name(name[-64:]) and name not in not_sensitive)


def mask(
    value: Any,
    sensitive: Collection[str] = (),
    found: list[Any] | None = None,
    not_sensitive: Container[str] = (),
) -> Any:
    """A copy of a JSON value with each secret replaced by `MASK`; the secrets are added to `found`."""
    if isinstance(value, list):
        return [mask(item, sensitive, found, not_sensitive) for item in value]
    if not isinstance(value, dict):
        return value
    masked = {}
    for name, item in value.items():
        if _hides(value, name, sensitive, not_sensitive):
            masked[name] = MASK
            if found is not None:
                found.append(item)
        else:
            masked[name] = mask(item, sensitive, found, not_sensitive)
    return masked


def hides_more(text: str, other: str) -> bool:
    """Whether `text` looks like `other` with more masked. Either may be only the start of what was said."""
    if text.count(MASK) <= other.count(MASK):
        return False
    before, after, *_ = text.removesuffix("…").split(MASK)
    return bool(before or after) and other.startswith(before) and after[:20] in other[len(before) :]


def declared_secrets(value: Any, sensitive: Collection[str]) -> list[Any]:
    """The secrets under the `sensitive` names alone, with no guessing."""
    found: list[Any] = []
    mask(value, sensitive, found, _EveryName())
    return found


class _EveryName:
    def __contains__(self, name: object) -> bool:
        return True


def _hides(
    fields: dict[str, Any], name: str, sensitive: Collection[str], not_sensitive: Container[str]
) -> bool:
    item = fields[name]
    if item is None or isinstance(item, bool):
        # An approver must see a flag such as `rotate_token`.
        return item is not None and name in sensitive
    # Headers and variables also come as pairs: {"name": "Authorization", "value": "..."}.
    label = fields.get("name", fields.get("key")) if name == "value" else None
    return is_secret(name, sensitive, not_sensitive) or (
        isinstance(label, str) and is_secret(label, sensitive, not_sensitive)
    )


def unmask(edited: Any, shown: Any, original: Any) -> Any:
    """Put the original back wherever an approver left a masked field as it was shown."""
    if isinstance(edited, dict) and isinstance(shown, dict):
        # By position, since a name that held a secret was masked too.
        originals = dict(zip(shown, original.items(), strict=True))
        restored = {}
        for name, item in edited.items():
            own_name, value = originals.get(name, (name, None))
            restored[own_name] = unmask(item, shown[name], value) if name in shown else item
        return restored
    if isinstance(edited, list) and isinstance(shown, list):
        places = _places(edited, shown)
        return [
            item if place is None else unmask(item, shown[place], original[place])
            for item, place in zip(edited, places, strict=True)
        ]
    return original if edited == shown and type(edited) is type(shown) else edited


def _places(edited: list[Any], shown: list[Any]) -> list[int | None]:
    """Which shown item each edited one is, so that a secret follows its item when the list is rearranged."""
    before, after = [canonical(item) for item in shown], [canonical(item) for item in edited]
    unique: dict[str, int | None] = {}
    for place, text in enumerate(before):
        unique[text] = None if text in unique else place
    in_order = len(before) == len(after) and all(
        old == new or new not in unique for old, new in zip(before, after, strict=True)
    )
    return list(range(len(after))) if in_order else [unique.get(text) for text in after]


def holds_mask(value: Any) -> bool:
    """Whether any text in a JSON value, or any part of one, was hidden."""
    if isinstance(value, dict):
        return any(MASK in name or holds_mask(item) for name, item in value.items())
    if isinstance(value, list):
        return any(map(holds_mask, value))
    return isinstance(value, str) and MASK in value
