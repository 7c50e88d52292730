import math

import typer

from toolhub.api import shapes
from toolhub.cli.common import AsJson, session, show, show_list
from toolhub.runtime.controls import tools

app = typer.Typer()


@app.command("list")
def list_breakers(as_json: AsJson = False) -> None:
    """List each tool's breaker."""
    hub, actor = session(with_tools=True)
    show_list(
        shapes.breakers(hub.catalog, actor),
        as_json,
        {
            "TOOL": lambda each: each.tool,
            "STATE": lambda each: each.state,
            "FAILURES": lambda each: f"{each.counted_failures} of {each.failure_threshold}",
            "PROBE IN": lambda each: each.retry_after and f"{math.ceil(each.retry_after)} s",
            "LAST ERROR": lambda each: each.last_error,
        },
        "There are no tools.",
    )


@app.command()
def reset(name: str, as_json: AsJson = False) -> None:
    """Close a tool's breaker, and forget its recent failures."""
    hub, actor = session()
    tools.reset_breaker(hub.database, actor, name)
    show(shapes.breakers(hub.catalog, actor, name)[0], as_json, f"The breaker of {name} is closed.")
