"""Slack, Teams, mail, ntfy and the other services that Apprise speaks. Importing it takes a second."""

import logging
from functools import cache
from typing import TYPE_CHECKING

from toolhub.core.notices import Message

if TYPE_CHECKING:
    from apprise import AppriseAsset, NotifyBase


@cache
def _asset() -> "AppriseAsset":
    from apprise import AppriseAsset

    # Its lines can quote an address. `send` collects them, and its caller scrubs them.
    logging.getLogger("apprise").propagate = False
    return AppriseAsset(app_id="Toolhub", app_desc="Toolhub", image_url_mask="", image_url_logo="")


def service_at(url: str) -> "NotifyBase | None":
    from apprise import Apprise
    from apprise.logger import quiet_logs

    with quiet_logs():  # it would log an address that it cannot read as an error, whole
        return Apprise.instantiate(url, asset=_asset())


def send(url: str, message: Message, timeout: float) -> str:
    """Give the reason why it failed, or nothing."""
    from apprise import Apprise, NotifyFormat, NotifyType

    service = service_at(url)
    if service is None:
        return "Apprise no longer accepts this address."
    tone = NotifyType.WARNING if message.notices else NotifyType.INFO
    sender = Apprise(service, asset=_asset())
    with sender.notify(message.text, message.title, tone, NotifyFormat.TEXT, timeout=timeout) as result:
        if result:
            return ""
        if result.timeout_count:
            return f"It did not answer within {timeout:g} seconds."
        return " ".join(line.message for line in result.logs()) or "The service refused the message."
