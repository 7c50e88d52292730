"""What a tool's function is handed beside its arguments."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol


class ApprovalGate(Protocol):
    async def request(
        self,
        action: str,
        details: Mapping[str, Any] | None = None,
        *,
        approvers: Sequence[str] | None = None,
        approvals: int | None = None,
    ) -> Any:
        """Wait for approval, with the call's timeout paused. Gives True, or raises `DeniedError`.

        With `approvers` (groups) or `approvals` (a count), it gives the names of those who approved.
        """


class IdempotencyStore(Protocol):
    async def once(self, key: str, function: Callable[[], Any]) -> Any:
        """Run `function` at most once for this tool, caller and key, and give its stored result."""


class ToolContext(Protocol):
    @property
    def call_id(self) -> str: ...

    @property
    def run_id(self) -> str | None: ...

    @property
    def budget_id(self) -> str | None: ...

    @property
    def caller(self) -> str:
        """The name of the key, person, script or agent that made the call."""

    @property
    def user(self) -> str | None:
        """For whom the call is made. Check `user_verified` before you rely on it."""

    @property
    def user_id(self) -> str | None:
        """A verified user's id, such as `user:7`. Unlike a name, it never passes to another person."""

    @property
    def user_verified(self) -> bool:
        """The user is the key's owner or the person who is logged in, and not only the caller's word."""

    @property
    def approval_gate(self) -> ApprovalGate: ...

    @property
    def idempotency_store(self) -> IdempotencyStore: ...

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Any:
        """Call another tool through the pipeline, as the same caller."""

    async def progress(self, done: float, total: float | None = None) -> None:
        """Tell a waiting caller how far the work is."""
