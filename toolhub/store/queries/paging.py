from itertools import accumulate
from typing import Any, Generic, NamedTuple, TypeVar

from django.db.models import QuerySet
from django.db.models.functions import Coalesce, Length

T = TypeVar("T")


class Page(NamedTuple, Generic[T]):
    """Some rows, and the cursor that leads on from them. At the end it is None."""

    items: list[T]
    next: str | None = None

    @staticmethod
    def of(rows: list[T], limit: int, key: str = "pk") -> "Page[T]":
        """From a query that asked for one row more than `limit`."""
        return Page(rows[:limit], str(getattr(rows[limit - 1], key)) if len(rows) > limit else None)


def fitting_keys(rows: QuerySet[Any], large: tuple[str, str], most_rows: int, most_length: int) -> Page[Any]:
    """The keys of the first rows whose two `large` columns fit in `most_length`, and always of one."""
    size = Coalesce(Length(large[0]), 0) + Coalesce(Length(large[1]), 0)
    sizes = list(rows.values_list("pk", size)[: most_rows + 1])
    fitting = sum(total <= most_length for total in accumulate(length for _, length in sizes[:most_rows]))
    keys = [key for key, _ in sizes[: max(fitting, 1)]]
    return Page(keys, str(keys[-1]) if len(keys) < len(sizes) else None)
