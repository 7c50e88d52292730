"""`send_email`."""

import os
import re
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from toolhub.builtin import smtp
from toolhub.core import errors
from toolhub.core.tools.tool import Tool, tool

if TYPE_CHECKING:
    from email.message import EmailMessage

_ADDRESS = re.compile(
    r"[\w#$&'*+/=^`{|}~-]+(\.[\w#$&'*+/=^`{|}~-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*", re.ASCII
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# The email package decodes these, so one could hide a line break, or any text, from the approver.
_ENCODED_WORD = re.compile(r"=\?[^?]*\?[bq]\?", re.IGNORECASE)


def _recipients(to: str | list[str]) -> list[str]:
    addresses = list(
        dict.fromkeys(each.strip(" ") for each in (to.split(",") if isinstance(to, str) else to))
    )
    if not 1 <= len(addresses) <= 50:
        raise errors.InvalidArgumentsError("A message takes 1 to 50 recipients.")
    for address in addresses:
        if len(address) > 254 or not _ADDRESS.fullmatch(address):
            raise errors.InvalidArgumentsError(
                f"{address[:300]!r} is not a plain address like name@example.com."
            )
    return addresses


def _check(arguments: dict[str, Any]) -> None:
    _recipients(arguments["to"])
    if _CONTROL.search(arguments["subject"]) or _ENCODED_WORD.search(arguments["subject"]):
        raise errors.InvalidArgumentsError("The subject must be one line of plain text.")


def send_email(
    to: Annotated[str | list[str], Field(description="One address or several.")],
    subject: Annotated[str, Field(max_length=500)],
    body: str,
    html: Annotated[
        bool | str, Field(description="An HTML version of the body, or true if the body is HTML.")
    ] = False,
) -> dict[str, Any]:
    """Send an email."""
    import smtplib

    recipients = _recipients(to)
    message = _message(recipients, subject, body, html)
    with closing(smtp.connect()) as server:
        try:
            refused = server.send_message(message, to_addrs=recipients)
        except smtplib.SMTPRecipientsRefused as error:
            return {
                "error": "The mail server refused every recipient.",
                "refused": _reasons(error.recipients),
            }
        except smtplib.SMTPResponseException as error:
            reason = smtp.reason(error.smtp_code, error.smtp_error)
            return {"error": f"The mail server refused the message: {reason}"}
        except OSError as error:
            raise errors.InterruptedError(f"The message may or may not have been sent: {error}.") from None
        with suppress(OSError):  # the message is accepted, whatever becomes of the goodbye
            server.quit()
    accepted = [each for each in recipients if each not in refused]
    return {"message_id": str(message["Message-ID"]), "accepted": accepted, "refused": _reasons(refused)}


def _message(recipients: list[str], subject: str, body: str, html: bool | str) -> "EmailMessage":
    from email import policy, utils
    from email.message import EmailMessage

    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    message["From"] = _sender()
    message["To"] = ", ".join(recipients)
    message["Subject"] = subject
    message["Date"] = utils.formatdate(usegmt=True)
    message["Message-ID"] = utils.make_msgid(domain=message["From"].addresses[0].domain)
    message.set_content(body, subtype="html" if html is True else "plain")
    if html and isinstance(html, str):
        message.add_alternative(html, subtype="html")
    return message


def _reasons(refused: dict[str, tuple[int, bytes]]) -> dict[str, str]:
    return {address: smtp.reason(*reply) for address, reply in refused.items()}


def _sender() -> str:
    return os.environ.get("TOOLHUB_SMTP_FROM", "").strip()


def _missing() -> str | None:
    if hint := smtp.missing():
        return hint
    if _CONTROL.search(_sender()) or not _ADDRESS.search(_sender()):
        return "set TOOLHUB_SMTP_FROM to the sender's address"
    return None


def send_email_tool() -> Tool:
    return tool(
        send_email,
        category="communication",
        access="write",
        requires_approval=True,
        check=_check,
        needs_setup=_missing(),
    )
