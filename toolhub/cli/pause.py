from typing import Annotated

import typer

from toolhub.cli.common import AsJson, database_session, show
from toolhub.runtime.controls import groups

app = typer.Typer()


@app.command()
def pause(
    reason: Annotated[str, typer.Option(help="Callers are told this.")] = "", as_json: AsJson = False
) -> None:
    """Refuse every call until `resume`."""
    standing = groups.pause(*database_session(), reason)
    words = "Every call is refused until you run `toolhub resume`."
    if reason.strip() not in ("", standing.reason):
        words = f"{standing.told_again} Your reason is not kept. {words}"
    show({"paused": True}, as_json, words)


@app.command()
def resume(as_json: AsJson = False) -> None:
    """Lift the pause."""
    groups.resume(*database_session())
    show({"paused": False}, as_json, "Calls are admitted again.")
