"""Conversations: listing them, and stopping one."""

from datetime import datetime
from typing import Annotated, Self

from ninja import Body, Query, Router
from pydantic import BaseModel, Field

from toolhub.api import shapes
from toolhub.api.doors import Input, Page, Request, any_key, needs
from toolhub.core.policy.callers import CallerKind, Permission
from toolhub.core.policy.meters import exact
from toolhub.runtime.controls import runs
from toolhub.store import models
from toolhub.store.queries.calls import CallFilter, find_calls
from toolhub.store.queries.runs import RunFilter, find_runs, readable_run

router = Router(tags=["runs"])


class Run(BaseModel):
    id: int
    run_id: str | None = Field(description="The caller's own. null for calls that are only shown together")
    caller: str
    caller_id: str
    caller_kind: CallerKind | None
    user: str | None = Field(description="The first that its calls were made for")
    user_verified: bool
    has_other_users: bool
    asked: str | None = Field(description="The start of the first `input` in its calls' context")
    calls: int
    refused: int = Field(description="By a gate, or denied by a person")
    approvals: int = Field(description="How often a person was asked")
    cost: float = Field(description="Of the calls that started")
    started_at: datetime
    last_at: datetime = Field(description="When its latest call came")
    stopped: bool
    stopped_at: datetime | None
    stopped_by: str | None
    stop_reason: str | None

    @classmethod
    def of(cls, run: models.Run, **more: object) -> Self:
        totals = run.totals._asdict() | {"cost": exact(run.totals.cost)}
        derived = {"caller_kind": run.caller_kind, "stopped": bool(run.stop)}
        return cls.model_validate(vars(run) | totals | derived | more)


class RunWithCalls(Run):
    latest_calls: Page[shapes.Call] = Field(description="The first page of `GET /calls?run=ID`")


class NewStop(Input):
    reason: str = Field(default="", description="The caller is told this")


_NO_REASON = NewStop()


@router.get("/runs", auth=any_key, response=Page[Run])
async def list_runs(
    request: Request,
    wanted: Query[RunFilter],
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Page[Run]:
    """The one that called last comes first. An agent's key sees its own runs."""
    rows, following = await request.hub.on_thread(lambda: find_runs(request.actor, wanted, cursor, limit))
    return Page(items=[Run.of(row) for row in rows], next=following)


@router.get("/runs/{id}", auth=any_key, response=RunWithCalls)
async def get_run(request: Request, id: str) -> RunWithCalls:
    def read() -> RunWithCalls:
        run = readable_run(request.actor, id)
        calls, following = find_calls(request.actor, CallFilter(run=run.pk))
        return RunWithCalls.of(run, latest_calls={"items": map(shapes.Call.of, calls), "next": following})

    return await request.hub.on_thread(read)


@router.post("/runs/{id}/stop", auth=needs(Permission.OPERATE), response=Run)
def stop_run(request: Request, id: str, body: Body[NewStop] = _NO_REASON) -> Run:
    """Refuse its further calls, and cancel those that wait. Calls that are running finish."""
    return Run.of(runs.stop_run(request.hub.database, request.actor, id, body.reason))


@router.delete("/runs/{id}/stop", auth=needs(Permission.OPERATE), response=Run)
def resume_run(request: Request, id: str) -> Run:
    """Admit its calls again. Those that were cancelled stay so."""
    return Run.of(runs.resume_run(request.hub.database, request.actor, id))
