from typing import Annotated

import typer
from django.utils import timezone

from toolhub.cli.common import AsJson, database_session, session, show, show_list
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.meters import exact, plain
from toolhub.runtime.controls import budgets
from toolhub.runtime.hub import Hub
from toolhub.store.queries.usage import BudgetUse, budget_use, budget_uses, rate_uses

app = typer.Typer()

RunId = Annotated[str | None, typer.Option(help="One run of a budget that is counted by the run.")]


@app.command("list")
def list_budgets(run_id: RunId = None, as_json: AsJson = False) -> None:
    """List the budgets, with what is left today or in the latest run."""
    hub, actor = session()
    show_list(
        budget_uses(hub.catalog, actor, timezone.now(), run_id=run_id),
        as_json,
        {"BUDGET": lambda use: use.name, "PER": lambda use: use.period, "KEYS": _keys, "LEFT": _left},
        "There are no budgets. Make one with `toolhub budget set NAME --per day --max-calls 1000`.",
    )


@app.command("set")
def set_budget(
    name: str,
    per: Annotated[str, typer.Option(metavar="run|day", help="Count for each run, or each UTC day.")],
    max_calls: Annotated[int | None, typer.Option(help="The cap on calls.")] = None,
    max_cost: Annotated[float | None, typer.Option(help="The cap on the sum of the tools' `cost`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Create a budget, or replace its caps."""
    hub, actor = session()
    budgets.set_budget(
        hub.database, actor, name, {"period": per, "max_calls": max_calls, "max_cost": max_cost}
    )
    _show_budget(hub, actor, name, None, as_json)


@app.command()
def reset(name: str, run_id: RunId = None, as_json: AsJson = False) -> None:
    """Forget what was spent today, or by one run."""
    hub, actor = session()
    budgets.reset_budget(hub.database, actor, name, run_id)
    _show_budget(hub, actor, name, run_id, as_json)


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Remove a budget that no key uses."""
    budgets.remove_budget(*database_session(), name)
    show({"name": name}, as_json, f"Removed the budget {name!r}.")


@app.command()
def rates(as_json: AsJson = False) -> None:
    """List the rate limits of tools and keys, with what is left."""
    hub, actor = session(with_tools=True)
    show_list(
        rate_uses(hub.catalog, actor, timezone.now()),
        as_json,
        {
            "KIND": lambda use: use.kind,
            "NAME": lambda use: use.name,
            "LIMIT": lambda use: use.rate_limit,
            "LEFT": lambda use: use.left,
        },
        "There are no rate limits. Set one with `toolhub tool set NAME rate_limit=10/minute`.",
    )


def _show_budget(hub: Hub, actor: Caller, name: str, run_id: str | None, as_json: bool) -> None:
    use = budget_use(hub.catalog, actor, timezone.now(), name, run_id)
    show(use, as_json, f"Budget {name!r}, per {use.period}, has left: {_left(use)}.")


def _keys(use: BudgetUse) -> str:
    return ", ".join(use.keys)


def _left(use: BudgetUse) -> str:
    latest = use.spending[0] if use.spending else None
    amounts = {
        "calls": (latest.calls_left if latest else use.max_calls, use.max_calls),
        "cost": (latest.cost_left if latest else use.max_cost, use.max_cost),
    }
    parts = [
        f"{plain(exact(left))} of {plain(exact(cap))} {unit}"
        for unit, (left, cap) in amounts.items()
        if left is not None and cap is not None
    ]
    return ", ".join(parts) + (f" in run {latest.run_id}" if latest and latest.run_id else "")
