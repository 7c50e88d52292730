"""The run that calls belong to. Each thread and task has its own."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple


class Run(NamedTuple):
    id: str | None = None
    user: str | None = None


_NO_RUN = Run()
current_run: ContextVar[Run] = ContextVar("toolhub_run", default=_NO_RUN)


@contextmanager
def in_run(run_id: object, user: object) -> Iterator[None]:
    """What is left out stays as it was. Frameworks' ids may be numbers or UUIDs."""
    outer = current_run.get()
    run = Run(outer.id if run_id is None else str(run_id), outer.user if user is None else str(user))
    token = current_run.set(run)
    try:
        yield
    finally:
        with suppress(ValueError):  # an abandoned generator is closed in some other context
            current_run.reset(token)
