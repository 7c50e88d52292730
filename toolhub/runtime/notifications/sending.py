"""Sending one message to one destination."""

import logging
import re
from urllib.parse import unquote

from toolhub.core.errors import UnavailableError
from toolhub.core.secrets.scrubbing import Secrets
from toolhub.core.text.notices import Message
from toolhub.core.values.jsonvalues import shorten
from toolhub.runtime.notifications import messengers, webhooks
from toolhub.runtime.notifications.messengers import Outcome
from toolhub.runtime.vault import Vault
from toolhub.store.models import Destination

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10.0
LONGEST_DELIVERY_SECONDS = 2.5 * TIMEOUT_SECONDS  # inside a sender's lease
_PLAIN_TRIES = 2


def deliver(vault: Vault, row: Destination, message: Message) -> Outcome:
    """One try at the message in hand. One that keeps failing must not hold up those behind it."""
    outcome = _send(vault, row, message, TIMEOUT_SECONDS)
    if outcome.error and row.attempts < _PLAIN_TRIES:
        return Outcome(outcome.error)
    if outcome.arrived:
        return outcome
    summary = _send(vault, row, message.summary(), TIMEOUT_SECONDS / 2)
    if not summary.arrived:
        return outcome
    # Either an outage has just ended, or the fault is in this message.
    if error := send(vault, row, message):
        logger.warning("%s refuses a notification, and got its summary instead. %s", row.name, error)
    return summary


def send(vault: Vault, row: Destination, message: Message) -> str:
    """Give the reason why it failed, or nothing."""
    return _send(vault, row, message, TIMEOUT_SECONDS).error


def _send(vault: Vault, row: Destination, message: Message, timeout: float) -> Outcome:
    """Its error has no part of the address in it."""
    try:
        address = vault.unseal(row.sealed)
    except UnavailableError:
        return Outcome("Its address was stored under another secret key. Remove it and add it again.")
    url = address["url"]
    try:
        if row.kind == "webhook":
            error = webhooks.send(url, address["secret"], message, timeout)
            arrived = not error
        else:
            error, arrived = messengers.send(url, message, timeout)
    except Exception as fault:
        error, arrived = f"{type(fault).__name__}: {fault}", False
    parts = [part for part in re.split(r"[/:@?&=#,]", url.partition("://")[2]) if len(part) > 3]
    return Outcome(shorten(Secrets([url, *parts, *map(unquote, parts)]).scrub(error), 500), arrived)
