"""What a caller would be offered, in order, and why each other tool is left out."""

from django.utils import timezone
from pydantic import BaseModel

from toolhub.core.errors import RefusalError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.selection import consider
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.database import Database
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.why.callers import caller_named


class Candidate(BaseModel):
    name: str
    namespace: str
    priority: int
    token_cost: int
    requires_approval: bool
    reason: str | None  # why it is left out


class Preview(BaseModel):
    caller: str
    token_cost: int
    offered: list[Candidate]
    left_out: list[Candidate]


def preview(
    database: Database, registry: Toolset, actor: Caller, caller: str | None, context: SelectionContext | None
) -> Preview:
    """The selection over the tools that this process has loaded. It shows those in the actor's scope."""
    actor.require(Permission.READ)
    database.refresh()
    catalog, now = database.read(database.feed.reread_people), timezone.now()
    who, barred = caller_named(catalog, actor, caller), None
    try:
        who.require_able_to_call(now)
    except RefusalError as refusal:
        barred = refusal.message.removesuffix(".")
    candidates = [
        Candidate(
            name=tool.name,
            namespace=tool.namespace,
            priority=tool.settings.priority,
            token_cost=tool.token_cost,
            requires_approval=tool.settings.requires_approval or bool(tool.sign_offs),
            reason=barred or objection,
        )
        for tool, objection in consider(registry.all(catalog), who, context, now)
        if actor.reaches(tool.namespace)
    ]
    offered = [each for each in candidates if each.reason is None]
    return Preview(
        caller=who.name,
        token_cost=sum(each.token_cost for each in offered),
        offered=offered,
        left_out=[each for each in candidates if each.reason],
    )
