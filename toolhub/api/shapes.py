"""Calls, tools, namespaces and breakers as JSON. The command line prints the same shapes."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from django.utils import timezone
from pydantic import BaseModel, Field

from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller, CallerKind, Permission
from toolhub.core.policy.catalog import UNSET, Catalog
from toolhub.core.policy.governed import Governed, govern
from toolhub.core.policy.presets import Preset, preset_status
from toolhub.core.policy.shortfalls import tool_shortfall
from toolhub.core.policy.sign_offs import still_needed
from toolhub.core.tools.access import Ask
from toolhub.core.tools.breaker import BreakerState
from toolhub.core.tools.options import Settings
from toolhub.store import models
from toolhub.store.queries.breakers import all_breaker_metrics
from toolhub.store.queries.tool_pages import namespace_descriptions
from toolhub.store.queries.tool_use import last_called


class Error(BaseModel):
    code: str
    message: str


class SignOff(BaseModel):
    approvers: list[str] = Field(description="Groups, any of which will do; with none, any approver")
    approvals: int
    given: list[str]


class Approvals(BaseModel):
    needed: int = Field(description="How many approvals it takes, the given ones included; 0 if never held")
    given: list[str] = Field(description="Those whose approval stands")

    @classmethod
    def of(cls, call: models.Call) -> Self:
        given = call.approved_by or []
        needed = len(given) + still_needed(call.tallies) if call.sign_offs else int(bool(call.hold_reason))
        return cls(needed=needed, given=given)


class Hidden(BaseModel):
    rule_id: int
    rule: str
    count: int


class Call(BaseModel):
    id: str
    tool: str
    status: Status
    arguments: Any
    result: Any
    error: Error | None
    replayed: bool = Field(description="The answer is that of an earlier call, which this one repeated")
    original_arguments: Any = Field(description="What the caller sent, when an approver edited it")
    truncated: bool = Field(
        description="The result was too large to store, and this is the start of its text"
    )
    namespace: str
    caller: str
    caller_id: str = Field(description="Tells apart callers that share a name")
    caller_kind: CallerKind | None
    door: str
    user: str | None = Field(description="For whom the call is made")
    user_verified: bool = Field(description="False while the user is only the caller's word")
    run_id: str | None
    budget_id: str | None
    parent_id: str | None
    action: str | None = Field(description="Set when this is a running tool's own request for approval")
    hold_reason: str | None
    approvals: Approvals
    sign_offs: list[SignOff] = Field(description="Each must be met. Empty where any one approver decides")
    edits: int = Field(description="How often approvers have changed its arguments")
    approval_reason: str | None = Field(description="What the approver wrote with the approval")
    rule: str | None = Field(description="The rule that decided this call")
    caused_by: str | None = Field(
        description="The earlier call of its run, but for which its rule would not match"
    )
    redactions: list[Hidden] = Field(
        description="How many values each `redact` rule hid in its result or error"
    )
    misfit: str | None = Field(
        description="Why the result, with those values hidden, breaks its output schema"
    )
    caller_waiting: bool
    note: str | None
    repeats: int = Field(description="How many later refusals are counted on this one, and have no row")
    repeated_at: datetime | None = Field(description="When the last of them came")
    created_at: datetime
    expires_at: datetime | None
    started_at: datetime | None
    ended_at: datetime | None

    @classmethod
    def of(cls, call: models.Call, replayed: bool = False) -> Self:
        texts = {name: getattr(call, name) or None for name in ("action", "hold_reason", "rule", "note")}
        awaited = call.status == Status.PENDING and call.awaited_until and call.awaited_until > timezone.now()
        error = Error(code=raised.code, message=raised.message) if (raised := call.error) else None
        derived: dict[str, Any] = {"error": error, "replayed": replayed, "caller_waiting": bool(awaited)}
        derived |= {"caller_kind": call.caller_kind, "user_verified": call.user_verified}
        derived |= {"redactions": call.redactions or [], "repeats": call.repeats or 0}
        signing = {
            "approvals": Approvals.of(call),
            "sign_offs": call.sign_offs or [],
            "edits": call.edits or 0,
        }
        return cls.model_validate(vars(call) | texts | derived | signing)


class Tool(Settings):
    """`enabled` is true only when the tool's own switch and those of its groups all are."""

    name: str
    description: str
    parameters: dict[str, Any]
    annotations: dict[str, Any] | None = Field(description="MCP's hints")
    token_cost: int = Field(description="About how much of a model's context its definition takes")
    last_called_at: datetime | None = Field(
        description="Of its last stored call that was not refused. An agent's key is not told"
    )
    preset: Preset = Field(description="What its switches, its approval and the rules add up to")
    preset_reason: str | None = Field(description="Set when more than its own settings has a say")
    reason: str | None = Field(description="Why the tool is off")
    until: datetime | None = Field(description="When its timed switch reverts")
    flips_at: datetime | None = Field(description="When any timer next turns it on or off")
    provider: str | None = Field(description="plugin:NAME, upstream:NAME or app:NAME; null for a script's")
    loaded: bool
    breaker_state: BreakerState
    overridden: list[str] = Field(description="The settings that operators have set")
    warning: str | None = Field(description="Set when too few people could meet its sign-off")

    @classmethod
    def of(
        cls,
        catalog: Catalog,
        tool: Governed,
        now: datetime,
        reader: Caller,
        last_called_at: datetime | None = None,
    ) -> Self:
        entry, off = catalog.tools[tool.name], tool.off(now)
        declaration = tool.tool.declaration if tool.tool else entry.declaration or {}
        settings = {name: getattr(tool.settings, name) for name in Settings.model_fields}
        settings["enabled"] = off is None
        status = preset_status(catalog, tool, now)
        return cls.model_construct(
            **settings,
            name=tool.name,
            description=declaration.get("description", ""),
            parameters=declaration.get("parameters", {}),
            annotations=declaration.get("annotations"),
            token_cost=tool.token_cost,
            last_called_at=last_called_at,
            preset=status.preset,
            preset_reason=(reader.may(Permission.READ) and status.reason) or None,
            reason=off and str(off),
            until=entry.switch.reverts_at(now),
            flips_at=next(iter(tool.flips(now)), None),
            provider=entry.provider or None,
            loaded=entry.loaded,
            breaker_state=catalog.breaker_state(tool.name, now),
            overridden=[*["enabled"] * (entry.switch.read(now) is not None), *entry.overrides],
            warning=(reader.may(Permission.READ) and tool_shortfall(catalog, tool.name)) or None,
        )


def named_tools(catalog: Catalog, actor: Caller, names: Sequence[str]) -> list[Tool]:
    now, used = timezone.now(), last_called(names)
    return [Tool.of(catalog, govern(catalog, name), now, actor, used.get(name)) for name in names]


class Namespace(BaseModel):
    name: str
    enabled: bool
    description: str
    ask: Ask
    until: datetime | None
    tools: int


def namespaces(catalog: Catalog, actor: Caller) -> list[Namespace]:
    now = timezone.now()
    sizes = Counter(entry.settings.namespace for entry in catalog.tools.values() if entry.declaration)
    descriptions = namespace_descriptions()
    switches = {name: catalog.namespaces.get(name, UNSET) for name in sorted({*sizes, *descriptions})}
    return [
        Namespace(
            name=name,
            enabled=switch.read(now) is not False,
            description=descriptions.get(name, ""),
            ask=catalog.asks.get(name, "nothing"),
            until=switch.reverts_at(now),
            tools=sizes[name],
        )
        for name, switch in switches.items()
        if actor.reaches(name)
    ]


class Breaker(BaseModel):
    tool: str
    state: BreakerState
    recent_failures: int = Field(description="Those within the window")
    counted_failures: int = Field(description="The same while it is closed; otherwise those that opened it")
    failure_threshold: int
    retry_after: float | None
    last_error: str | None
    success_count: int
    failure_count: int
    rejected_count: int


def breakers(catalog: Catalog, actor: Caller, only: str | None = None) -> list[Breaker]:
    configs = {
        name: entry.settings.breaker
        for name, entry in catalog.tools.items()
        if (name == only if only else entry.declaration) and actor.reaches(entry.settings.namespace)
    }
    return [
        Breaker(tool=name, failure_threshold=configs[name].failure_threshold, **metrics)
        for name, metrics in all_breaker_metrics(configs, timezone.now()).items()
    ]
