"""What the pages that list a long history share: a filter in the address, and links that keep it."""

from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import urlencode

from django.http import HttpRequest
from pydantic import BaseModel

from toolhub.core.errors import NotFoundError
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.visible import visible_keys
from toolhub.core.values.fields import checking
from toolhub.store.queries.exports import Format

PAGE_ROWS = 50
SUGGESTED_NAMES = 500

Filter = TypeVar("Filter", bound=BaseModel)


def asked(request: HttpRequest, kind: type[BaseModel]) -> dict[str, str]:
    """The address's parameters that a filter knows, and its cursor: plain JSON, so a region can take them."""
    values = {name: request.GET.get(name, "").strip() for name in (*kind.model_fields, "cursor")}
    return {name: value for name, value in values.items() if value}


def caller_names(catalog: Catalog, viewer: Caller) -> list[str]:
    """For a filter's box to suggest."""
    return sorted(key.name for key in visible_keys(catalog, viewer))[:SUGGESTED_NAMES]


def checked(kind: type[Filter], query: Mapping[str, str]) -> Filter:
    with checking("The filter"):
        return kind.model_validate(query)


def links(query: Mapping[str, str], following: str | None) -> dict[str, str | bool | None]:
    """Query strings for the filter alone and for its next page."""
    kept = {name: value for name, value in query.items() if name != "cursor"}
    return {
        "filter": urlencode(kept),
        "is_first": "cursor" not in query,
        "next": following and urlencode(kept | {"cursor": following}),
    }


def export_format(name: str) -> Format:
    try:
        return Format(name)
    except ValueError:
        raise NotFoundError(f"An export is 'csv' or 'jsonl', not {name[:50]!r}.") from None
