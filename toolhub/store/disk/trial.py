"""A write that needs room, and leaves nothing behind."""

import os

from django.contrib.sessions.models import Session

from toolhub.store.transaction import Transaction


def write_and_delete(tx: Transaction, size: int) -> None:
    """Any table with a long text would do. The text is random, so that PostgreSQL cannot compress it."""
    filler = os.urandom(size // 2).hex()
    Session.objects.create(
        session_key=f"trial-{tx.process}", session_data=filler, expire_date=tx.now
    ).delete()
