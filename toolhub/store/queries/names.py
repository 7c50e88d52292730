"""Finding a row by its name."""

from typing import TypeVar

from django.db.models import Model, QuerySet

from toolhub.core.errors import NotFoundError, suggestion

Row = TypeVar("Row", bound=Model)


def row_named(rows: QuerySet[Row], noun: str, name: str) -> Row:
    """The error offers the nearest name."""
    row = rows.filter(name=name).first()
    if row is None:
        hint = suggestion(name, rows.values_list("name", flat=True))
        raise NotFoundError(f"There is no {noun} named {name[:200]!r}.{hint}")
    return row
