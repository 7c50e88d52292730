"""Writing many rows. Django's bulk methods spend longer on their SQL than the database does."""

from collections.abc import Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from django.db.models import Model


def insert_all(cursor: Any, rows: Sequence[Model]) -> None:
    """The rows have their ids already. A column that is NULL in all of them is left out."""
    if rows:
        meta = rows[0]._meta
        columns = zip(meta.concrete_fields, zip(*map(_values(type(rows[0])), rows), strict=True), strict=True)
        given = {
            str(field.column): _prepared(cursor, field, values)
            for field, values in columns
            if values.count(None) < len(rows)
        }
        names, places = '", "'.join(given), ", ".join(["%s"] * len(given))
        statement = f'INSERT INTO {meta.db_table} ("{names}") VALUES ({places})'
        cursor.executemany(statement, list(zip(*given.values(), strict=True)))


def update_all(cursor: Any, rows: Sequence[Model], names: Iterable[str]) -> None:
    if rows:
        meta = rows[0]._meta
        fields: list[Any] = [meta.get_field(name) for name in names]
        places = ", ".join(f'"{field.column}" = %s' for field in fields)
        statement = f'UPDATE {meta.db_table} SET {places} WHERE "{meta.pk.column}" = %s'
        columns = [
            _prepared(cursor, field, map(attrgetter(field.attname), rows)) for field in (*fields, meta.pk)
        ]
        cursor.executemany(statement, list(zip(*columns, strict=True)))


@cache
def _values(model: type[Model]) -> Any:
    return attrgetter(*(field.attname for field in model._meta.concrete_fields))


def _prepared(cursor: Any, field: Any, values: Iterable[Any]) -> list[Any]:
    # Most columns hold the same object in row after row, such as the time or the actor.
    column, last, prepared = [], None, None
    for value in values:
        if value is not last:
            last, prepared = value, field.get_db_prep_value(value, cursor.db)
        column.append(prepared)
    return column
