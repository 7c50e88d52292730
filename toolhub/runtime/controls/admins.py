"""Keys and people hand out rights, so only an admin over the whole hub changes them."""

from typing import TypeVar

from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.database import Database
from toolhub.store.queries.keys import as_stored
from toolhub.store.transaction import Transaction
from toolhub.store.writer import Write

T = TypeVar("T")


def require_admin(actor: Caller) -> None:
    actor.require_over(Permission.ADMINISTER)


def commit_as_admin(database: Database, actor: Caller, write: Write[T]) -> T:
    """Ask again under the lock, or a request that was under way could undo its own sender's demotion."""
    require_admin(actor)

    def checked(tx: Transaction) -> T:
        stored = as_stored(actor)
        stored.require_on()
        require_admin(stored)
        return write(tx)

    return database.commit(actor, checked)
