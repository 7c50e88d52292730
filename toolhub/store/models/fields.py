"""Fields that hold any text and any JSON on both databases."""

import json
from typing import TYPE_CHECKING, Any

from django.db import models

from toolhub.core.values.jsonvalues import compact, storable

if TYPE_CHECKING:
    _AnyField = models.Field[Any, Any]
    _TextField = models.TextField[str, str]
else:
    _AnyField, _TextField = models.Field, models.TextField


class JSONText(_AnyField):
    """JSON kept as text: PostgreSQL's `jsonb` would reject NUL and reorder keys. None is NULL."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else compact(value)


class Text(_TextField):
    """Text from outside. A NUL or a lone surrogate is replaced, in writes and in look-ups alike."""

    def __init__(self, *args: Any, default: Any = "", blank: bool = True, **options: Any) -> None:
        super().__init__(*args, default=default, blank=blank, **options)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else storable(str(value))


def optional_text() -> "models.TextField[str | None, str | None]":
    return Text(null=True, default=None)  # type: ignore[misc, return-value]
