"""Stopping a run. Its calls may be in any namespace, so this takes the whole hub."""

from pydantic import BaseModel

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.values.fields import Prose, checking
from toolhub.runtime.database import Database
from toolhub.store.models import Run
from toolhub.store.writes import runs


class _Stop(BaseModel):
    reason: Prose


def stop_run(database: Database, actor: Caller, pk: str, reason: str = "") -> Run:
    """Refuse its further calls, and cancel those that wait. Calls that are running finish."""
    actor.require_over(Permission.OPERATE)
    with checking("The stop"):
        checked = _Stop(reason=reason.strip())
    return database.commit(actor, lambda tx: runs.stop(tx, pk, checked.reason))


def resume_run(database: Database, actor: Caller, pk: str) -> Run:
    actor.require_over(Permission.OPERATE)
    return database.commit(actor, lambda tx: runs.resume(tx, pk))
