"""Writing thousands of rows. Django's bulk methods spend longer on their SQL than the database does."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db.models import Field, Model


def insert_all(cursor: Any, rows: Sequence[Model]) -> None:
    """They have their primary keys already."""
    meta = rows[0]._meta
    columns = ", ".join(f'"{field.column}"' for field in meta.concrete_fields)
    places = ", ".join("%s" for _ in meta.concrete_fields)
    statement = f"INSERT INTO {meta.db_table} ({columns}) VALUES ({places})"
    cursor.executemany(statement, _values(cursor, rows, meta.concrete_fields))


def update_all(cursor: Any, rows: Sequence[Model], names: Iterable[str]) -> None:
    if rows:
        meta = rows[0]._meta
        fields: list[Any] = [meta.get_field(name) for name in names]
        columns = ", ".join(f'"{field.column}" = %s' for field in fields)
        statement = f'UPDATE {meta.db_table} SET {columns} WHERE "{meta.pk.column}" = %s'
        cursor.executemany(statement, _values(cursor, rows, [*fields, meta.pk]))


def _values(cursor: Any, rows: Sequence[Model], fields: Collection["Field[Any, Any]"]) -> list[Any]:
    columns = []
    for field in fields:
        # Most columns hold the same object in row after row, such as the time or the actor.
        column, last, prepared = [], None, None
        for row in rows:
            if (value := getattr(row, field.attname)) is not last:
                last, prepared = value, field.get_db_prep_value(value, cursor.db)
            column.append(prepared)
        columns.append(column)
    return list(zip(*columns, strict=True))
