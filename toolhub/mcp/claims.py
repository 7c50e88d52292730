"""What a client says about itself, in `Toolhub-` headers or `dev.toolhub/` entries of `_meta`."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from toolhub.core.text.headers import header_text
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.values.fields import checking
from toolhub.core.values.jsonvalues import checked_copy
from toolhub.mcp.entry import Headers
from toolhub.mcp.wire import PREFIX
from toolhub.runtime.tracing.service import SentContext

# A client sends the same headers with every call, so an idempotency key cannot be one.
_HEADERS = {
    f"toolhub-{name}".encode(): name
    for name in ("user", "mode", "current-task", "token-budget", "run-id", "budget-id", "longest-name")
}


class Claims(BaseModel):
    # A misspelt idempotency key must not be ignored.
    model_config = ConfigDict(
        extra="forbid", frozen=True, alias_generator=lambda name: name.replace("_", "-")
    )

    idempotency_key: str | None = None
    user: str | None = None
    run_id: str | None = None
    budget_id: str | None = None
    longest_name: int | None = Field(None, ge=20)
    input: str | None = None
    mode: str | None = None
    current_task: str | None = None
    recent_tools: list[str] = Field([], fail_fast=True)
    token_budget: int | None = Field(None, ge=0)
    custom: Annotated[dict[str, Any], AfterValidator(lambda value: checked_copy(value))] = {}

    @property
    def context(self) -> SelectionContext | None:
        if self.model_fields_set <= {"idempotency_key", "user", "run_id", "budget_id", "longest_name"}:
            return None
        return SelectionContext(
            self.input, self.mode, self.current_task, self.recent_tools, self.token_budget, self.custom
        )


_NONE = Claims.model_validate({})


def trace_contexts(headers: Headers, params: Mapping[str, Any] | None) -> list[SentContext]:
    """That of `_meta` comes first: it is the call's own, while a header's may be the transport's."""
    sent: list[SentContext] = []
    if params and (meta := params.get("_meta")) and "traceparent" in meta:
        sent.append((meta["traceparent"], meta.get("tracestate")))
    if traceparent := headers.get(b"traceparent"):
        sent.append((traceparent.decode("latin-1"), headers.get(b"tracestate", b"").decode("latin-1")))
    return sent


def read_claims(headers: Headers, meta: Mapping[str, Any] | None) -> Claims:
    values = {
        claim: header_text(name.decode().title(), headers[name])
        for name, claim in _HEADERS.items()
        if name in headers
    }
    values |= {
        name.removeprefix(PREFIX): value for name, value in (meta or {}).items() if name.startswith(PREFIX)
    }
    if not values:
        return _NONE
    with checking("The request's Toolhub headers or _meta"):
        return Claims.model_validate(values)
