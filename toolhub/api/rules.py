from datetime import datetime
from typing import Self

from django.utils import timezone
from ninja import Router, Status
from pydantic import BaseModel, Field

from toolhub.api.doors import Input, Page, Request, needs
from toolhub.core.policy.ambiguity import ambiguity
from toolhub.core.policy.callers import Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.replay import USUAL_CALLS, Replay
from toolhub.core.policy.rule_specs import RuleChange, RuleSpec
from toolhub.core.policy.rules import Effect
from toolhub.core.policy.shortfalls import rule_shortfall
from toolhub.core.redaction.kinds import Kind
from toolhub.runtime.controls import allowances, rules
from toolhub.store import models

router = Router(tags=["rules"], auth=needs(Permission.OPERATE))


class Rule(BaseModel):
    id: int
    effect: Effect
    tool: str
    namespace: str
    caller: str
    run_id: str
    test: str
    reason: str
    approvers: list[str]
    approvals: int
    hide: list[Kind]
    fields: list[str]
    expires_at: datetime | None
    expired: bool
    text: str = Field(description="The rule in words, as a call records it")
    warning: str | None = Field(description="Why an `allow` rule waives nothing, or a sign-off cannot be met")
    created_by: str
    created_at: datetime

    @classmethod
    def of(cls, row: models.Rule, catalog: Catalog) -> Self:
        rule = row.as_rule()
        derived = {"expired": rule.has_expired(timezone.now()), "text": str(rule)}
        warning = ambiguity(rule, catalog) or rule_shortfall(catalog, rule) or None
        return cls.model_validate(vars(row) | derived | {"warning": warning})


class Draft(Input):
    """`rule` alone tries a new rule, `rule` with `id` a change, and `id` alone a removal."""

    id: int | None = None
    rule: RuleChange | None = None
    last: int = Field(USUAL_CALLS, description="How many recorded calls to replay")


class Allowance(Input):
    span: allowances.Span


@router.get("/rules", auth=needs(Permission.READ), response=Page[Rule])
def list_rules(request: Request) -> Page[Rule]:
    rows = rules.visible_rules(request.hub.database, request.actor)
    return Page(items=[Rule.of(row, request.hub.catalog) for row in rows])


@router.post("/rules", response={201: Rule})
def add_rule(request: Request, body: RuleSpec) -> Status[Rule]:
    row = rules.add_rule(request.hub.database, request.actor, body.model_dump())
    return Status(201, Rule.of(row, request.hub.catalog))


@router.post("/rules/what-if", auth=needs(Permission.READ), response=Replay)
def what_if(request: Request, body: Draft) -> Replay:
    """Replay the recorded calls against a draft. Nothing is run or saved."""
    spec = None if body.rule is None else body.rule.model_dump(exclude_unset=True)
    return rules.try_rule(request.hub.database, request.actor, spec, body.id, body.last)


@router.patch("/rules/{int:id}", response=Rule)
def change_rule(request: Request, id: int, body: RuleChange) -> Rule:
    row = rules.change_rule(request.hub.database, request.actor, id, body.model_dump(exclude_unset=True))
    return Rule.of(row, request.hub.catalog)


@router.delete("/rules/{int:id}", response=Rule)
def remove_rule(request: Request, id: int) -> Rule:
    row = rules.remove_rule(request.hub.database, request.actor, id)
    return Rule.of(row, request.hub.catalog)


@router.post("/calls/{id}/allow", response={201: Rule})
def allow_like(request: Request, id: str, body: Allowance) -> Status[Rule]:
    """Let a held call's caller use its tool for its user without approval, in its run or for an hour."""
    row = allowances.allow_like(request.hub.database, request.actor, id, body.span)
    return Status(201, Rule.of(row, request.hub.catalog))
