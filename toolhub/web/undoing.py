"""What an Undo button carries: all that is needed to put things back, signed."""

from typing import Any

from django.core import signing
from django.http import HttpRequest

from toolhub.core.errors import InvalidInputError

_SECONDS = 3600


def offer(path: str, value: Any) -> tuple[str, dict[str, str]]:
    """For `done(undo=...)`. The action at `path` reads the value with `posted`."""
    return path, {"edit": signing.dumps(value, salt=f"toolhub.undo:{path}", compress=True)}


def posted(request: HttpRequest) -> Any:
    try:
        return signing.loads(
            request.POST.get("edit", ""), salt=f"toolhub.undo:{request.path}", max_age=_SECONDS
        )
    except signing.BadSignature:
        raise InvalidInputError("This change can no longer be undone.") from None
