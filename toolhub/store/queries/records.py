"""Any model's rows as they may be shown or exported: never a secret, nor a hash of one."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import Model, QuerySet

from toolhub.core.secrets.masking import mask
from toolhub.core.text.spreadsheet import BOM, csv_text
from toolhub.core.values.jsonvalues import compact
from toolhub.store.queries.exports import Format

_SECRET_FIELDS = {
    *("sealed", "sealed_secrets", "sealed_challenge", "secret_digest", "password"),
    *("hash", "key_hash", "stated_hash", "fingerprint"),
}
_PIECE_ROWS = 50  # a call's result can be megabytes


def public_fields(model: type[Model]) -> list[str]:
    return [field.name for field in model._meta.concrete_fields if field.name not in _SECRET_FIELDS]


def public_value(row: Model, field: str) -> Any:
    value = getattr(row, field)
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Model):
        return str(value)
    if isinstance(value, Decimal):
        return float(value)
    return mask(value) if field == "attributes" else value  # a key's; arguments are stored masked


def export_rows(rows: QuerySet[Any], format: Format) -> Iterator[str]:
    """A piece at a time, by key, so that no cursor stays open between pieces."""
    fields = public_fields(rows.model)
    if format == Format.CSV:
        yield BOM + csv_text([fields])
    rows = rows.defer(None).order_by("pk")
    if relations := [field.name for field in rows.model._meta.concrete_fields if field.is_relation]:
        rows = rows.select_related(*relations)
    left = rows
    while piece := list(left[:_PIECE_ROWS]):
        records = [{field: public_value(row, field) for field in fields} for row in piece]
        if format == Format.CSV:
            yield csv_text(record.values() for record in records)
        else:
            yield "".join(f"{compact(record)}\n" for record in records)
        left = rows.filter(pk__gt=piece[-1].pk)
