"""Slack, Teams, mail, ntfy and the other services that Apprise speaks. Importing it takes a second."""

import logging
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from toolhub.core.text.notices import Message

if TYPE_CHECKING:
    from apprise import AppriseAsset, NotifyBase, NotifyLogEntry

_CAUSE = "Socket Exception: "


class Outcome(NamedTuple):
    """With both, the message reached some of its recipients."""

    error: str
    arrived: bool = False


@cache
def _asset() -> "AppriseAsset":
    from apprise import AppriseAsset

    # Its lines can quote an address. `send` collects them, and its caller scrubs them.
    logger = logging.getLogger("apprise")
    logger.propagate = False
    logger.setLevel(logging.DEBUG)
    return AppriseAsset(app_id="Toolhub", app_desc="Toolhub", image_url_mask="", image_url_logo="")


def service_at(url: str) -> "NotifyBase | None":
    from apprise import Apprise
    from apprise.logger import quiet_logs

    with quiet_logs():  # it would log an address that it cannot read as an error, whole
        return Apprise.instantiate(url, asset=_asset())


def send(url: str, message: Message, timeout: float) -> Outcome:
    from apprise import Apprise, NotifyFormat, NotifyType

    service = service_at(url)
    if service is None:
        return Outcome("Apprise no longer accepts this address.")
    tone = NotifyType.WARNING if message.total else NotifyType.INFO
    text, sender = _fitting_text(service, message), Apprise(service, asset=_asset())
    with sender.notify(
        text, message.title, tone, NotifyFormat.TEXT, timeout=timeout, log_level=logging.DEBUG
    ) as result:
        if result:
            return Outcome("", arrived=True)
        if result.timeout_count:
            return Outcome(f"It did not answer within {timeout:g} seconds.")
        lines = list(result.logs())
    # With several recipients, only the log tells that some of them have it.
    arrived = any(line.level == "INFO" and line.message.startswith("Sent ") for line in lines)
    warnings = " ".join(line.message for line in lines if line.level in ("WARNING", "ERROR"))
    return Outcome(_mail_fault(lines, warnings) or warnings or "The service refused the message.", arrived)


def _fitting_text(service: "NotifyBase", message: Message) -> str:
    """Apprise would send too long a text as it is or, if told to cut it, cut off the link."""
    from apprise import NotifyFormat, OverflowMode
    from apprise.conversion import convert_between

    if service.overflow_mode == OverflowMode.SPLIT:
        return message.text
    markup = service.resolve_format(NotifyFormat.TEXT)
    for text in message.texts():
        # In bytes, and with the title, since some services count those.
        whole = f"{message.title}\r\n{text}"
        sent = convert_between(NotifyFormat.TEXT, markup, whole)  # type: ignore[no-untyped-call]
        if len(sent.encode()) <= service.body_maxlen:
            return text
    service.overflow_mode = OverflowMode.TRUNCATE
    return message.url


def _mail_fault(lines: "list[NotifyLogEntry]", warnings: str) -> str:
    """Apprise calls any fault before the letter a connection error, and logs its cause only for debugging."""
    steps = [line.message for line in lines]
    causes = " ".join(step.removeprefix(_CAUSE) for step in steps if step.startswith(_CAUSE))
    if not causes or "Connecting to remote SMTP server..." not in steps:
        return ""
    if "Applying user credentials..." in steps and warnings.startswith("Connection error"):
        return f"The login at the mail server failed: {causes}. Check the user and password."
    return f"The mail was not sent: {causes}"
