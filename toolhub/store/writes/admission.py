"""Writing what the gates decided: the row that refuses a call, or lets it run."""

from datetime import timedelta

from toolhub.core.errors import ToolhubError
from toolhub.core.history.status import Status
from toolhub.core.secrets.abridging import abridge
from toolhub.store.many_rows import insert_all
from toolhub.store.models import Call
from toolhub.store.transaction import Transaction

STARTED = ("status", "owner", "revision", "started_at", "sealed", "expires_at", "sealed_secrets")


def start(tx: Transaction, call: Call) -> None:
    call.status = Status.RUNNING
    call.owner = call.owner or tx.process
    call.sealed = None
    call.revision = tx.revision
    call.started_at = tx.now


def await_outcome(tx: Transaction, call: Call, seconds: float, sealed_secrets: str | None) -> None:
    """No process watches a call that an app runs, so its row holds the deadline."""
    call.expires_at = tx.now + timedelta(seconds=seconds)
    call.sealed_secrets = sealed_secrets


def refuse(tx: Transaction, call: Call, error: ToolhubError) -> None:
    call.status = Status.REFUSED
    call.ended_at = tx.now
    call.sealed = None
    call.trace = None  # the process that refuses it sends its span
    call.error_code = error.code
    call.error_message = error.message
    call.retry_after = error.retry_after
    _keep_the_start(call)
    tx.count(call.tool if call.namespace else "", call.status, call=call)


def _keep_the_start(call: Call) -> None:
    """No rate limit or budget counts refusals, so whole ones could fill the disk in minutes."""
    whole = (call.arguments, call.context)
    call.arguments = abridge(call.arguments)
    call.context = call.context and {name: abridge(fact) for name, fact in call.context.items()}
    if (call.arguments, call.context) != whole:
        call.note = "This call was large and was refused, so only the start of what it sent was kept."


def insert(tx: Transaction, calls: list[Call]) -> None:
    """Save the rows, and empty the list."""
    insert_all(tx.cursor, calls)
    calls.clear()
