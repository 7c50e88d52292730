"""Webhooks, signed as the Standard Webhooks specification says."""

import base64
import binascii
import os
from urllib.parse import urlsplit

import httpx2
from django.utils import timezone
from standardwebhooks import Webhook

from toolhub.core.errors import InvalidInputError
from toolhub.core.text.notices import Message
from toolhub.core.values.jsonvalues import compact

_PREFIX = "whsec_"


def checked_secret(secret: str | None) -> str:
    """The signing secret that was given, or a new one."""
    if secret is None:
        return _PREFIX + base64.b64encode(os.urandom(32)).decode()
    try:
        if 24 <= len(base64.b64decode(secret.removeprefix(_PREFIX).encode(), validate=True)) <= 64:
            return _PREFIX + secret.removeprefix(_PREFIX)
    except binascii.Error:
        pass
    raise InvalidInputError(
        f"A signing secret is {_PREFIX!r} and 24 to 64 bytes in base64. Leave it out for a new one."
    )


def hint(url: str) -> str:
    """The scheme and host. The rest of an address often holds a token."""
    try:
        parts = httpx2.URL(url)
        if parts.scheme in ("http", "https") and parts.host and urlsplit(url).port != 0:
            return f"{parts.scheme}://{parts.netloc.decode()}/…"
    except (httpx2.InvalidURL, ValueError):
        pass
    raise InvalidInputError("A webhook's address must look like https://example.com/hook.")


def send(url: str, secret: str, message: Message, timeout: float) -> str:
    """Give the reason why it failed, or nothing."""
    body, now = compact(message.payload), timezone.now()
    headers = {
        "content-type": "application/json",
        "user-agent": "Toolhub",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message.id, now, body),
    }
    try:
        # Streamed, so that the answer's body is never read, however long it is.
        with httpx2.stream("POST", url, content=body, headers=headers, timeout=timeout) as reply:
            answer = f"It answered HTTP {reply.status_code}"
            advice = ", and redirects are not followed" if reply.is_redirect else ""
            return "" if reply.is_success else f"{answer}{advice}."
    except httpx2.TimeoutException:
        return f"It did not answer within {timeout:g} seconds."
    except httpx2.TransportError as error:
        return f"It could not be reached: {error}"
