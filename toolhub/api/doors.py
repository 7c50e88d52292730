"""How a route is declared: `auth=needs(permission)`, a `Request`, an `Input` body, and `Page` for a list."""

from io import BytesIO
from itertools import islice
from typing import Any, Generic, TypeVar

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest
from ninja.security.http import HttpAuthBase
from pydantic import BaseModel, ConfigDict, model_validator

from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.hub import Hub
from toolhub.runtime.tracing.service import SentContext

T = TypeVar("T")
_MOST_FIELDS = 100  # more than any body has


class Request(ASGIRequest):
    """A request whose key is known. A plain view runs on a thread, and may query the database."""

    def __init__(self, scope: Any, body: bytes, hub: Hub, actor: Caller) -> None:
        super().__init__(scope, BytesIO(body))
        self.hub = hub
        self.actor = actor
        self._received = body

    @property
    def body(self) -> bytes:
        """Its route's limit has been checked. Django has one limit for all, too low for a state file."""
        return self._received

    @property
    def trace_contexts(self) -> list[SentContext]:
        traceparent = self.META.get("HTTP_TRACEPARENT")
        return [(traceparent, self.META.get("HTTP_TRACESTATE"))] if traceparent else []


class Input(BaseModel):
    """A misspelt field is an error: it must not pass for a change."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_most_strays(cls, given: Any) -> Any:
        """Only the first faults are told, but pydantic would build one for each of a million fields."""
        if not (isinstance(given, dict) and len(given) > _MOST_FIELDS):
            return given
        known = {name: given[name] for name in cls.model_fields if name in given}
        return dict(islice(given.items(), _MOST_FIELDS)) | known


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None


class Bearer(HttpAuthBase):
    """The key has been looked up by now. This checks its role, and names the scheme in OpenAPI."""

    openapi_scheme = "bearer"

    def __init__(self, permission: Permission | None) -> None:
        super().__init__()
        self.permission = permission
        # Ninja sends a plain check to a thread, which the calls of agents cannot afford.
        self.is_async = permission is None

    def __call__(self, request: HttpRequest) -> Any:
        assert isinstance(request, Request)
        if self.permission is None:
            return _given(request.actor)
        request.actor.require(self.permission)
        return request.actor


class AppBearer(Bearer):
    def __call__(self, request: HttpRequest) -> Any:
        assert isinstance(request, Request)
        return request.hub.apps.app_of(request.actor)


async def _given(actor: Caller) -> Caller:
    return actor


def needs(permission: Permission) -> Bearer:
    return Bearer(permission)


any_key = Bearer(None)  # for a route whose answer depends on the role
app_key = AppBearer(None)
