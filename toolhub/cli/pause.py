from datetime import datetime
from typing import Annotated

import typer

from toolhub.cli.common import AsJson, show
from toolhub.cli.connection import connect
from toolhub.core.policy.catalog import Pause

app = typer.Typer()


@app.command()
def pause(
    reason: Annotated[str, typer.Option(help="Callers are told this.")] = "", as_json: AsJson = False
) -> None:
    """Refuse every call until `resume`."""
    hub = connect()
    answer = hub.send("POST", "pause", body={"reason": reason})
    standing = Pause(answer["by"], datetime.fromisoformat(answer["at"]), answer["reason"])
    words = f"Every call is refused until you run `{hub.program} resume`."
    if reason.strip() not in ("", standing.reason):
        words = f"{standing.told_again} Your reason is not kept. {words}"
    show({"paused": True}, as_json, words)


@app.command()
def resume(as_json: AsJson = False) -> None:
    """Lift the pause."""
    connect().send("DELETE", "pause")
    show({"paused": False}, as_json, "Calls are admitted again.")
