"""The REST API as commands use it. A command is written once, for a hub that is here or elsewhere."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from toolhub.core.errors import NotFoundError, ToolhubError, error_class

if TYPE_CHECKING:
    from toolhub.cli.common import WithTools
    from toolhub.core.policy.catalog import Catalog

Json = dict[str, Any]

is_remote = ContextVar("is_remote", default=False)


class Connection(ABC):
    """A route is given in parts, as in `"tools", name, "reset"`. A problem is raised as its error."""

    program: str  # how a command for this same hub starts

    def send(self, method: str, *route: str | int, body: Any = None, **query: Any) -> Any:
        content = b"" if body is None else json.dumps(body).encode()
        return json.loads(self.send_bytes(method, *route, content=content, **query) or b"null")

    def items(self, *route: str, **query: Any) -> list[Json]:
        """Those of every page."""
        pages = [self.send("GET", *route, **query)]
        while cursor := pages[-1]["next"]:
            pages.append(self.send("GET", *route, cursor=cursor, **query))
        return [item for page in pages for item in page["items"]]

    def send_bytes(self, method: str, *route: str | int, content: bytes = b"", **query: Any) -> bytes:
        parts = [str(part) for part in route]
        for part in parts:
            if "/" in part or part in ("", ".", ".."):  # it would lead to another route
                raise NotFoundError(f"There is nothing named {part[:200]!r}.")
        given = {name: value for name, value in query.items() if value is not None}
        status, answer = self._exchange(method, "/".join(parts), given, content)
        if status >= 400:
            problem = json.loads(answer)
            raise error_of(problem["code"], problem["detail"], problem.get("call_id"))
        return answer

    @abstractmethod
    def _exchange(self, method: str, path: str, query: Json, content: bytes) -> tuple[int, bytes]:
        """The status and the body of the hub's answer."""

    @abstractmethod
    def call(self, request: Mapping[str, Any], key: str | None, on_pending: Callable[[Json], None]) -> Json:
        """Make a call under an idempotency key, and give it once it has ended, even by a refusal."""

    @abstractmethod
    def load_code(self, is_needed: Callable[["Catalog"], object]) -> None:
        """Load the plugins and upstreams, where the hub is this process and needs them."""

    @abstractmethod
    def awaits_a_server(self, call_id: str) -> bool:
        """Whether no process is there to run an approved call."""


def connect(*, with_tools: "WithTools" = False) -> Connection:
    """`with_tools` says whether a hub with no server must first load its plugins, to know their tools."""
    if is_remote.get():
        from toolhub.cli.remote_connection import RemoteConnection

        return RemoteConnection()
    from toolhub.cli.local_connection import LocalConnection

    return LocalConnection(with_tools)


def error_of(code: str, message: str, call_id: str | None = None) -> ToolhubError:
    try:
        return error_class(code)(message, call_id=call_id)
    except KeyError:
        return ToolhubError(message, call_id=call_id)
