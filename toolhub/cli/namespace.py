import typer

from toolhub.api import shapes
from toolhub.cli.common import AsJson, Duration, session, show, show_list
from toolhub.runtime.controls import groups

app = typer.Typer()


@app.command("list")
def list_namespaces(as_json: AsJson = False) -> None:
    """List the namespaces."""
    hub, actor = session(with_tools=True)
    show_list(
        shapes.namespaces(hub.catalog, actor),
        as_json,
        {
            "NAMESPACE": lambda each: each.name,
            "STATE": lambda each: "on" if each.enabled else "off",
            "TOOLS": lambda each: each.tools,
            "DESCRIPTION": lambda each: each.description,
        },
        "There are no namespaces.",
    )


@app.command()
def enable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch a namespace on. A tool that is off by itself stays off."""
    _switch(name, True, seconds, as_json)


@app.command()
def disable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch off every tool in a namespace."""
    _switch(name, False, seconds, as_json)


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Delete a namespace that no tool is in. Its switch, even if off, and its description go too."""
    hub, actor = session(with_tools=True)
    groups.remove_namespace(hub.database, actor, name)
    show({"removed": name}, as_json, f"Removed the namespace {name!r}, and its switch.")


def _switch(name: str, enabled: bool, seconds: float | None, as_json: bool) -> None:
    hub, actor = session()
    if name not in groups.known_namespaces(hub.catalog):
        session(with_tools=True)
    groups.change_namespace(hub.database, actor, name, enabled=enabled, seconds=seconds)
    changed = next(each for each in shapes.namespaces(hub.catalog, actor) if each.name == name)
    show(changed, as_json, f"The namespace {name!r} is {'on' if enabled else 'off'}.")
