"""The protocol is written once, as generators of these steps. A `Connection` takes them, plainly or async.

A step's value is sent back into the generator, and whatever it raises is thrown into it.
"""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Send(NamedTuple):
    """One HTTP request. Its value is the response."""

    method: str
    url: str
    content: bytes | None
    headers: dict[str, str]
    timeout: float


class Sleep(NamedTuple):
    seconds: float


class Invoke(NamedTuple):
    """Run the tool. Its value is the result, which an async caller awaits."""

    tool: Callable[[], Any]


class CleanUp(NamedTuple):
    """Steps that are taken to their end even in a task that is being cancelled."""

    steps: "Steps[Any]"


Step = Send | Sleep | Invoke | CleanUp
Steps = Generator[Step, Any, T]
