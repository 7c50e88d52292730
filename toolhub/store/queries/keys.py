"""Keys, as their pages show them."""

from django.db.models import Q

from toolhub.core.errors import NotFoundError
from toolhub.store.models import ApiKey

PAGE_SIZE = 50


def page_of_keys(search: str, *, revoked: bool, before: int | None) -> tuple[list[ApiKey], int | None]:
    """The newest first, and the `before` of the next page."""
    keys = ApiKey.objects.filter(revoked_at__isnull=not revoked).order_by("-id")
    if search:
        keys = keys.filter(Q(name__icontains=search) | Q(prefix__startswith=search))
    if before is not None:
        keys = keys.filter(id__lt=before)
    rows = list(keys[: PAGE_SIZE + 1])
    return rows[:PAGE_SIZE], rows[PAGE_SIZE - 1].pk if len(rows) > PAGE_SIZE else None


def key_by_id(key_id: int) -> ApiKey:
    key = ApiKey.objects.filter(pk=key_id).first()
    if key is None:
        raise NotFoundError("There is no such key.")
    return key
