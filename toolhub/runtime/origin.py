"""The hub's own address, for a link that is written with no request at hand."""

import os

from django.conf import settings


def origin() -> str:
    """What links start with."""
    return settings.TOOLHUB_URL or os.environ.get("TOOLHUB_SERVED_AT") or "http://127.0.0.1:8000"
