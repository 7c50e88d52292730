import typer

from toolhub.cli.common import AsJson, Duration, show, show_list
from toolhub.cli.connection import Connection, connect
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.presets import presets_in_words
from toolhub.core.tools.access import Ask

app = typer.Typer()


@app.command("list")
def list_namespaces(as_json: AsJson = False) -> None:
    """List the namespaces."""
    show_list(
        connect(with_tools=True).items("namespaces"),
        as_json,
        {
            "NAMESPACE": lambda each: each["name"],
            "STATE": lambda each: "on" if each["enabled"] else "off",
            "TOOLS": lambda each: each["tools"],
            "ASK": lambda each: each.get("ask"),
            "DESCRIPTION": lambda each: each["description"],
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


@app.command("ask")
def set_ask(name: str, ask: Ask, as_json: AsJson = False) -> None:
    """Choose which calls wait for approval, of later tools too. `writes` covers unknown access as well."""
    hub = _connect_knowing(name)
    changed = hub.send("PATCH", "namespaces", name, body={"ask": ask})
    presets = [tool["preset"] for tool in hub.items("tools", scripts=True) if tool["namespace"] == name]
    show(changed, as_json, f"The namespace {name!r} asks for {ask}. {presets_in_words(presets)}".strip())


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Delete a namespace that no tool is in. Its switch, even if off, its description and its ask go too."""
    connect(with_tools=True).send("DELETE", "namespaces", name)
    show({"removed": name}, as_json, f"Removed the namespace {name!r}, and its switch.")


def _connect_knowing(name: str) -> Connection:
    def is_unknown(catalog: Catalog) -> bool:
        from toolhub.runtime.controls.groups import known_namespaces  # it needs Django

        return name not in known_namespaces(catalog)

    return connect(with_tools=is_unknown)


def _switch(name: str, enabled: bool, seconds: float | None, as_json: bool) -> None:
    hub = _connect_knowing(name)
    changed = hub.send("PATCH", "namespaces", name, body={"enabled": enabled, "seconds": seconds})
    show(changed, as_json, f"The namespace {name!r} is {'on' if enabled else 'off'}.")
