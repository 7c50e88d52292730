"""What a door hands to the pipeline, and the ticket that it gets back."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from toolhub.core.errors import RefusalError
from toolhub.core.policy.callers import Caller
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.results import CutResult, ToolResult
from toolhub.runtime.calls.running import RunningCall
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.tracing.service import SentContext
from toolhub.store.models import Call

OnProgress = Callable[[float, float | None], Any]  # may be async


@dataclass(slots=True)
class CallRequest:
    tool: str
    arguments: Any
    caller: Caller
    door: str = "rest"
    context: SelectionContext | None = None
    idempotency_key: str | None = None
    run_id: str | None = None
    budget_id: str | None = None
    on_progress: OnProgress | None = None
    toolset: Toolset | None = None  # given for a call from Python, which only this process can run
    parent: RunningCall | None = None
    user: str | None = None
    trace_contexts: Sequence[SentContext] = ()  # the first that is valid counts

    app: str = ""  # set by `hub.apps`: this app runs the tool, once it is told to go
    joins_waiting: bool = False  # a retry is known by its arguments, even with a new idempotency key
    remarks: tuple[str, ...] = ()  # arguments that change nothing, which a retry may word differently
    has_left: bool = False  # the app is no longer connected, so it must not be told to go


@dataclass(slots=True)
class Ticket:
    """A claim on a call's outcome. `call` is the call as last seen."""

    call: Call
    replayed: bool = False
    refusal: RefusalError | None = None  # what the gates would say now, though a retry is answered anyway
    on_progress: OnProgress | None = None
    for_caller: bool = True  # False for an onlooker, whose reading collects nothing
    task: "asyncio.Task[None] | None" = None  # set while this process carries the call to its end
    returned: tuple[Any] | None = None  # the function's own value, before it became JSON
    is_fresh: bool = False  # its outcome was made just now, under the present `redact` rules
    cause: BaseException | None = None
    wants_go: bool = False  # an app's, whose wait ends with the decision
    go: dict[str, Any] | None = None  # the whole arguments, for the one request that may run them

    def result(self) -> Any:
        """What the ended call gives a Python caller: its value, or its error raised."""
        call = self.call
        if (error := call.error) and not call.answered_with_error:
            raise error from self.cause
        if self.returned:
            return self.returned[0]
        if call.truncated:
            return CutResult(call.result)
        return ToolResult.from_json(call.result) if call.rich else call.result
