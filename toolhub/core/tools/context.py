"""What a tool's function is handed beside its arguments."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol


class ApprovalGate(Protocol):
    async def request(self, action: str, details: Mapping[str, Any] | None = None) -> bool:
        """Wait for an operator, with the call's timeout paused. Gives True, or raises `DeniedError`."""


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
    def approval_gate(self) -> ApprovalGate: ...

    @property
    def idempotency_store(self) -> IdempotencyStore: ...

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Any:
        """Call another tool through the pipeline, as the same caller."""

    async def progress(self, done: float, total: float | None = None) -> None:
        """Tell a waiting caller how far the work is."""
