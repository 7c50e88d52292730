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
    groups.pause(*database_session(), reason)
    show({"paused": True}, as_json, "Every call is refused until you run `toolhub resume`.")


@app.command()
def resume(as_json: AsJson = False) -> None:
    """Lift the pause."""
    groups.resume(*database_session())
    show({"paused": False}, as_json, "Calls are admitted again.")
