"""Updating thousands of rows. Django's `bulk_update` spends longer on its SQL than the database does."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Model


def update_all(cursor: Any, rows: Sequence[Model], names: Iterable[str]) -> None:
    if rows:
        meta = rows[0]._meta
        fields: list[Any] = [meta.get_field(name) for name in names]
        places = ", ".join(f'"{field.column}" = %s' for field in fields)
        statement = f'UPDATE {meta.db_table} SET {places} WHERE "{meta.pk.column}" = %s'
        columns = [_column(cursor, rows, field) for field in (*fields, meta.pk)]
        cursor.executemany(statement, list(zip(*columns, strict=True)))


def _column(cursor: Any, rows: Sequence[Model], field: Any) -> list[Any]:
    # Most columns hold the same object in row after row, such as the time or the actor.
    column, last, prepared = [], None, None
    for row in rows:
        if (value := getattr(row, field.attname)) is not last:
            last, prepared = value, field.get_db_prep_value(value, cursor.db)
        column.append(prepared)
    return column
