"""Getting the database ready, and telling an outage from a bad row."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import (
    DatabaseError,
    Error,
    InterfaceError,
    InternalError,
    OperationalError,
    connection,
    transaction,
)
from filelock import FileLock

from toolhub.core.errors import SetupFailedError, UnavailableError
from toolhub.store.disk import reserve
from toolhub.store.disk.failures import is_out_of_room
from toolhub.store.models import Revision

OUTAGES = (OperationalError, InterfaceError, InternalError)
_MIGRATION_LOCK = 0x746F6F6C


def unavailable(error: Exception) -> UnavailableError:
    """Drop this thread's connection, so that its next query makes a new one."""
    with suppress(Error):
        connection.close()
    cause = str(error).partition("\n")[0]
    return UnavailableError(f"The database is unavailable: {cause}", retry_after=1)


def prepare_database(*, may_make_room: bool = True) -> None:
    """Apply the missing migrations. Processes that start together take turns."""
    try:
        with _migration_lock():
            if _needs_migrating():
                from django.core.management import call_command

                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
            Revision.objects.get_or_create(id=1)
    except DatabaseError as error:
        if may_make_room and is_out_of_room(error):  # even reading takes files beside the database
            connection.close()
            reserve.make_room()
            return prepare_database(may_make_room=False)
        cause = str(error).partition("\n")[0]
        raise SetupFailedError(
            f"Cannot use the database {connection.settings_dict['NAME']}: {cause}"
        ) from error


def _needs_migrating() -> bool:
    from django.db.migrations.loader import MigrationLoader

    loader = MigrationLoader(connection)
    unknown = [
        name for app, name in loader.applied_migrations.keys() - loader.disk_migrations if app == "toolhub"
    ]
    if unknown:
        raise SetupFailedError(f"The database is from a newer Toolhub ({max(unknown)}). Upgrade this one.")
    return any(node not in loader.applied_migrations for node in loader.graph.leaf_nodes())


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(Path(settings.TOOLHUB_HOME) / "locks" / "migrate"):
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA journal_mode=WAL")
            yield
        return
    # Behind a pooler only a transaction can hold a lock, so all the migrations share one.
    with transaction.atomic(), connection.cursor() as cursor:
        # Asking again outlasts a migration of any length, where waiting would meet the lock timeout.
        while not cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [_MIGRATION_LOCK]).fetchone()[0]:
            time.sleep(0.05)
        # Checks that one migration deferred would keep the next from altering that table.
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        yield
