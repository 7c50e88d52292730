"""Sending one message to one destination."""

import os
import re
from urllib.parse import unquote

from django.conf import settings

from toolhub.core.errors import UnavailableError
from toolhub.core.jsonvalues import shorten
from toolhub.core.notices import Message
from toolhub.core.scrubbing import Secrets
from toolhub.runtime.notifications import messengers, webhooks
from toolhub.runtime.vault import Vault
from toolhub.store.models import Destination

TIMEOUT_SECONDS = 10.0  # well inside a sender's lease


def origin() -> str:
    """What links start with."""
    return settings.TOOLHUB_URL or os.environ.get("TOOLHUB_SERVED_AT") or "http://127.0.0.1:8000"


def send(vault: Vault, row: Destination, message: Message) -> str:
    """Give the reason why it failed, with no part of the address in it, or nothing."""
    try:
        address = vault.unseal(row.sealed)
    except UnavailableError:
        return "Its address was stored under another secret key. Remove it and add it again."
    url = address["url"]
    try:
        if row.kind == "webhook":
            error = webhooks.send(url, address["secret"], message, TIMEOUT_SECONDS)
        else:
            error = messengers.send(url, message, TIMEOUT_SECONDS)
    except Exception as fault:
        error = f"{type(fault).__name__}: {fault}"
    parts = [part for part in re.split(r"[/:@?&=#,]", url.partition("://")[2]) if len(part) > 3]
    return shorten(Secrets([url, *parts, *map(unquote, parts)]).scrub(error), 500)
