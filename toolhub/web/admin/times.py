"""Times in the admin, whose pages have no script to show them in the reader's zone."""

from collections.abc import Callable
from datetime import UTC, datetime

from django.contrib import admin
from django.db.models import DateTimeField, Model


def in_utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def column(model: type[Model], name: str) -> str | Callable[[Model], str | None]:
    """An entry of `list_display`. Django would print a time with no zone."""
    if not any(each.name == name and isinstance(each, DateTimeField) for each in model._meta.fields):
        return name

    @admin.display(ordering=name)
    def show(row: Model) -> str | None:
        moment = getattr(row, name)
        return in_utc(moment) if moment else None

    show.__name__ = name
    return show
