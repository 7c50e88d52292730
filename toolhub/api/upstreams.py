"""Upstreams over REST. A stdio server runs a program on the host, so none can be added or changed here."""

from datetime import datetime
from typing import Any, Literal

from ninja import Router, Status
from pydantic import BaseModel, Field

from toolhub.api.doors import Input, Page, Request, any_key, needs
from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Permission
from toolhub.core.policy.presets import Preset
from toolhub.core.tools.access import Access, Ask
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.core.upstreams.sign_ins import Auth
from toolhub.core.upstreams.targets import SIGN_IN_FIELDS, checked_target
from toolhub.core.values.fields import Flag
from toolhub.runtime.controls.tools import checked_duration
from toolhub.runtime.upstreams import controls as upstreams
from toolhub.runtime.upstreams import sign_ins
from toolhub.store.queries.upstreams import Described

router = Router(tags=["upstreams"], auth=needs(Permission.READ))
_CONNECT_SECONDS = 15


class Upstream(BaseModel):
    name: str
    enabled: bool
    status: Literal["connected", "connecting", "broken", "idle", "off", "needs_sign_in"]
    transport: Literal["http", "sse", "stdio"]
    address: str = Field(description="With whatever may be secret left out.")
    credential_names: list[str]
    auto_accept: bool
    server: str
    protocol: str
    available: int
    held: int
    unusable: int
    listed_at: datetime | None
    warning: str
    waiting_for: str = Field(
        description="What a server is waiting for, while the upstream is slow to answer."
    )
    last_error: str
    last_error_at: datetime | None
    auth: Auth
    offers_sign_in: bool = Field(
        description="Its `auth` is `headers`, and it answered 401 with OAuth metadata."
    )
    oauth_client_id: str
    oauth_scope: str
    oauth_issuer: str = Field(
        description="The provider that a registered client is bound to, once it is used."
    )
    signed_in: int
    lost_sign_ins: int


class SignIn(BaseModel):
    person: str | None = Field(description="Null for the hub's.")
    status: Literal["signed_in", "needs_sign_in"]
    signed_in_by: str
    signed_in_at: datetime
    lost_because: str
    wanted_scope: str = Field(description="What the upstream has asked for since. The next sign-in adds it.")
    lists_tools: bool


class SignInLink(BaseModel):
    url: str = Field(description="A page of the hub, for a person who is logged in.")


class SignedOut(BaseModel):
    revoked: bool = Field(description="The provider has revoked the tokens too.")


class DefinitionChange(BaseModel):
    digest: str
    before: dict[str, Any] | None
    after: dict[str, Any]


class OnceAccepted(BaseModel):
    access: Access
    preset: Preset
    ended: list[str] = Field(description="The operators' settings that accepting it drops.")


class UpstreamTool(BaseModel):
    name: str
    remote_name: str
    description: str
    status: Literal["accepted", "held", "unusable", "gone"]
    problem: str
    enabled: bool = Field(description="The tool's own switch.")
    requires_approval: bool
    access: Access
    preset: Preset
    changed_at: datetime
    change: DefinitionChange | None
    once_accepted: OnceAccepted | None


class UpstreamDetail(Upstream):
    tools: list[UpstreamTool]
    sign_ins: list[SignIn]
    ask: Ask = Field(description="What its namespace asks for.")
    unasked: int = Field(description="How many of its accepted tools run without approval.")
    imported: ImportRecord | None = Field(description="What its client's file said, if it came from one.")


class NewUpstream(Input):
    name: str
    url: str
    transport: Literal["http", "sse"] = "http"
    headers: dict[str, str] = {}
    enabled: Flag = True
    auto_accept: Flag = False
    ask: Ask | None = Field(None, description="For its namespace, which otherwise stays as it is.")
    auth: Auth = Auth.HEADERS
    oauth_client_id: str | None = Field(None, description="Without one, the hub registers itself.")
    oauth_client_secret: str | None = None
    oauth_scope: str | None = Field(None, description="By default, what the upstream suggests.")


class UpstreamChange(Input):
    enabled: Flag | None = None
    seconds: float | None = None
    auto_accept: Flag | None = None
    url: str | None = Field(None, description="Any other than the stored URL drops the stored credentials.")
    transport: Literal["http", "sse"] | None = None
    headers: dict[str, str] | None = None
    auth: Auth | None = Field(None, description="A new URL, auth, client id or scope ends every sign-in.")
    oauth_client_id: str | None = Field(None, description="Empty lets the hub register itself.")
    oauth_client_secret: str | None = None
    oauth_scope: str | None = None


class Acceptance(Input):
    tools: dict[str, str] = Field(description="Each tool's name, with the `change.digest` that was reviewed.")


@router.get("/upstreams", response=Page[Upstream])
def list_upstreams(request: Request) -> dict[str, Any]:
    return {"items": upstreams.list_upstreams(request.hub, request.actor)}


@router.post("/upstreams", response={201: UpstreamDetail}, auth=needs(Permission.ADMINISTER))
def add_upstream(request: Request, body: NewUpstream) -> Status[Described]:
    """Add an HTTP server, and wait for a first attempt to connect. It is kept if that fails: see `status`."""
    target = checked_target(
        transport=body.transport, url=body.url, headers=body.headers, **_sign_in_fields(body)
    )
    upstreams.add_upstream(
        request.hub,
        request.actor,
        body.name,
        target,
        enabled=body.enabled,
        auto_accept=body.auto_accept,
        ask=body.ask,
    )
    return Status(201, _once_tried(request, body.name))


@router.get("/upstreams/{name}", response=UpstreamDetail)
def get_upstream(request: Request, name: str) -> Described:
    return upstreams.describe_upstream(request.hub, request.actor, name)


@router.patch("/upstreams/{name}", response=UpstreamDetail, auth=needs(Permission.OPERATE))
def change_upstream(request: Request, name: str, body: UpstreamChange) -> Described:
    """An operator may set `auto_accept`; the rest takes an admin."""
    hub, actor = request.hub, request.actor
    address = (body.url, body.headers, body.transport)
    if not body.model_dump(exclude_none=True):
        raise InvalidInputError("The request changes nothing.")
    checked_duration(body.seconds, body.enabled is not None)
    is_retargeted = address != (None, None, None) or bool(_sign_in_fields(body))
    if is_retargeted:
        upstreams.change_address(hub, actor, name, *address, **_sign_in_fields(body))
    if body.enabled is not None:
        upstreams.switch_upstream(hub, actor, name, body.enabled, body.seconds)
    if body.auto_accept is not None:
        upstreams.set_auto_accept(hub, actor, name, body.auto_accept)
    return _once_tried(request, name) if is_retargeted else get_upstream(request, name)


@router.delete("/upstreams/{name}", response={204: None}, auth=needs(Permission.ADMINISTER))
def remove_upstream(request: Request, name: str) -> Status[None]:
    upstreams.remove_upstream(request.hub, request.actor, name)
    return Status(204, None)


@router.post("/upstreams/{name}/reconnect", response=UpstreamDetail, auth=needs(Permission.OPERATE))
def reconnect_upstream(request: Request, name: str) -> Described:
    upstreams.reconnect(request.hub, request.actor, name)
    return _once_tried(request, name)


@router.post("/upstreams/{name}/accept", response=UpstreamDetail, auth=needs(Permission.OPERATE))
def accept_definitions(request: Request, name: str, body: Acceptance) -> Described:
    """409, with nothing accepted, when a definition has changed again since it was read."""
    upstreams.accept(request.hub, request.actor, name, body.tools)
    return get_upstream(request, name)


@router.post("/upstreams/{name}/sign-in", response=SignInLink, auth=any_key)
async def link_to_sign_in(request: Request, name: str) -> dict[str, str]:
    """For the hub's sign-in it takes an admin. Otherwise the link is for the key's owner, if it has one."""
    return {"url": await request.hub.on_thread(lambda: sign_ins.link_for(request.hub, request.actor, name))}


@router.delete("/upstreams/{name}/sign-in", response=SignedOut, auth=needs(Permission.ADMINISTER))
def sign_out(request: Request, name: str, person: str | None = None) -> dict[str, bool]:
    """End the hub's sign-in, or that of a `person`."""
    return {"revoked": sign_ins.sign_out(request.hub, request.actor, name, person)}


def _sign_in_fields(body: NewUpstream | UpstreamChange) -> dict[str, Any]:
    return body.model_dump(include=set(SIGN_IN_FIELDS), exclude_none=True)


def _once_tried(request: Request, name: str) -> Described:
    upstreams.await_connection(request.hub, [name], _CONNECT_SECONDS)
    return get_upstream(request, name)
