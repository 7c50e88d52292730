"""The run that calls belong to. Each thread and task has its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from toolhub_client.variables import set_to


class Run(NamedTuple):
    id: str | None = None
    user: str | None = None
    input: str | None = None  # what the user asked for

    @property
    def fields(self) -> dict[str, Any]:
        """What each call says of it."""
        context = {"context": {"input": self.input}} if self.input else {}
        return {"run_id": self.id, "user": self.user, **context}


_NO_RUN = Run()
current_run: ContextVar[Run] = ContextVar("toolhub_run", default=_NO_RUN)


@contextmanager
def in_run(run_id: object, user: object, input: object = None) -> Iterator[None]:
    """What is left out stays as it was. Frameworks' ids may be numbers or UUIDs."""
    outer = current_run.get()
    if outer.user and user is not None and str(user) != outer.user:
        outer = outer._replace(input=None)  # one user's words must not be shown as another's
    given = (run_id, user, input)
    run = Run(*(old if new is None else str(new) for old, new in zip(outer, given, strict=True)))
    with set_to(current_run, run):
        yield
