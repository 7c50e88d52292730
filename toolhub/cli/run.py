from typing import Annotated

import typer

from toolhub.cli.common import AsJson, moment, show, show_list
from toolhub.cli.connection import connect
from toolhub.core.policy.callers import with_kind
from toolhub.core.policy.meters import exact, plain
from toolhub.core.values.jsonvalues import shorten

app = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID", help="From the first column of `run list`.")]


@app.command("list")
def list_runs(
    caller: str | None = None,
    user: str | None = None,
    run_id: str | None = None,
    stopped: Annotated[bool, typer.Option("--stopped", help="Only those that are stopped.")] = False,
    limit: int = 20,
    as_json: AsJson = False,
) -> None:
    """List the latest runs."""
    wanted = {"caller": caller, "user": user, "run_id": run_id, "stopped": stopped or None}
    show_list(
        connect().send("GET", "runs", limit=limit, **wanted)["items"],
        as_json,
        {
            "ID": lambda run: run["id"],
            "RUN": lambda run: run["run_id"],
            "CALLER": lambda run: with_kind(run["caller"], run["caller_id"]),
            "USER": lambda run: run["user"],
            "CALLS": lambda run: run["calls"],
            "REFUSED": lambda run: run["refused"],
            "APPROVALS": lambda run: run["approvals"],
            "COST": lambda run: plain(exact(run["cost"])),
            "LAST CALL": lambda run: moment(run["last_at"]),
            "STOPPED BY": lambda run: run["stopped_by"],
            "ASKED": lambda run: shorten(run["asked"] or "", 60),
        },
        "No run matches.",
    )


@app.command()
def stop(
    run: Id,
    reason: Annotated[str, typer.Option(help="The caller is told this.")] = "",
    as_json: AsJson = False,
) -> None:
    """Refuse a run's further calls, and cancel those that wait."""
    hub = connect()
    stopped = hub.send("POST", "runs", run, "stop", body={"reason": reason})
    words = f"The run {stopped['run_id']!r} of {stopped['caller']} was stopped by {stopped['stopped_by']}."
    show(stopped, as_json, f"{words} `{hub.program} run resume {run}` lets it go on.")


@app.command()
def resume(run: Id, as_json: AsJson = False) -> None:
    """Let a stopped run go on."""
    resumed = connect().send("DELETE", "runs", run, "stop")
    show(resumed, as_json, f"The run {resumed['run_id']!r} of {resumed['caller']} may go on.")
