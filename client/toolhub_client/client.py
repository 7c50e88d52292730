"""`Client` and `AsyncClient`. They differ only in whether `call` and closing are awaited."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, ParamSpec, TypeVar, overload

from toolhub_client.connection import Connection
from toolhub_client.errors import ToolhubError
from toolhub_client.functions import govern_function
from toolhub_client.hub_calls import call_hub_tool
from toolhub_client.runs import in_run

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])


class BaseClient:
    def __init__(self, url: str | None = None, key: str | None = None, *, retry_seconds: float = 30) -> None:
        """`url` and `key` default to TOOLHUB_URL and TOOLHUB_KEY. Nothing is sent until the first call.

        `retry_seconds` is how long the hub may stay unreachable before a call gives up.
        """
        if not (isinstance(retry_seconds, int | float) and 0 <= retry_seconds <= 86_400):
            raise ToolhubError("`retry_seconds` must be a number from 0 to 86,400.", "setup_failed")
        self.connection = Connection(url, key, retry_seconds)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.connection.url!r})"

    @overload
    def governed(
        self, function: Callable[P, R], /, *, name: str | None = None, requires_approval: bool = False
    ) -> Callable[P, R]: ...

    @overload
    def governed(
        self, /, *, name: str | None = None, requires_approval: bool = False
    ) -> Callable[[F], F]: ...

    def governed(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        name: str | None = None,
        requires_approval: bool = False,
    ) -> Callable[..., Any]:
        """Make a plain or async function ask the hub before it runs. A refusal raises `ToolhubError`."""

        def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
            return govern_function(self.connection, function, name, requires_approval)

        return decorate if function is None else decorate(function)

    def run(
        self, run_id: str, *, user: str | None = None, input: str | None = None
    ) -> AbstractContextManager[None]:
        """The calls that this thread or task makes in the block belong to that run, and are for that user.

        `input` is what the user asked for, which approvers see.
        """
        return in_run(run_id, user, input)


class Client(BaseClient):
    def call(
        self, tool: str, arguments: Mapping[str, Any] | None = None, *, idempotency_key: str | None = None
    ) -> Any:
        """Call a tool that the hub runs, wait for any approval, and give its result."""
        return self.connection.run(call_hub_tool(self.connection, tool, arguments, idempotency_key))

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()


class AsyncClient(BaseClient):
    async def call(
        self, tool: str, arguments: Mapping[str, Any] | None = None, *, idempotency_key: str | None = None
    ) -> Any:
        """Call a tool that the hub runs, wait for any approval, and give its result."""
        return await self.connection.arun(call_hub_tool(self.connection, tool, arguments, idempotency_key))

    async def aclose(self) -> None:
        await self.connection.aclose()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.aclose()
