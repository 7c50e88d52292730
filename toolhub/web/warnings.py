"""Warning a person of what an action would do that they may not expect, before it is done."""

from collections.abc import Sequence
from hashlib import sha256

from django.http import HttpRequest

from toolhub.web.failures import ShownError


class NeedsWarningError(ShownError):
    template = "shell/_warning.html"


def warn_first(request: HttpRequest, warnings: Sequence[str], *, heading: str, verb: str) -> None:
    """Stop an action until the person has read these very sentences, and pressed `verb`.

    The page's script always sends the field `warned`. A request without it could not answer, and goes ahead.
    """
    token = sha256("\n".join(warnings).encode(errors="replace")).hexdigest()[:16]
    if warnings and request.POST.get("warned", token) != token:
        raise NeedsWarningError(
            " ".join(warnings), warnings=warnings, heading=heading, verb=verb, token=token
        )
