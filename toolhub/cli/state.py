import sys
from typing import Annotated

import typer

from toolhub.cli.common import AsJson, moment, show, show_list
from toolhub.cli.connection import Connection, connect
from toolhub.core.errors import InvalidInputError
from toolhub.core.state.changes import Change
from toolhub.core.state.document import NOW
from toolhub.core.state.outcome import Outcome
from toolhub.core.state.reading import READ_BYTES, parse_file
from toolhub.core.text.lists import counted, listed

app = typer.Typer()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]


@app.command()
def export(
    name: Annotated[str, typer.Argument(help="A saved state.")] = NOW,
    csv: Annotated[bool, typer.Option("--csv", help="Print a table for spreadsheets.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the current settings, or a saved state, as JSON."""
    if csv and as_json:
        raise InvalidInputError("Choose --csv or --json, not both.")
    file = connect(with_tools=True).send_bytes("GET", "states", name, format="csv" if csv else "json")
    sys.stdout.buffer.write(file)  # the same bytes, whatever the terminal's encoding


@app.command("import")
def import_file(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="A file of Toolhub's or oneringai's, or -.")],
    replace: Annotated[bool, typer.Option("--replace", help="Also unset all that it does not name.")] = False,
    dry_run: DryRun = False,
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing, and exit 1 on a difference or an unknown name.")
    ] = False,
    keep_off: Annotated[bool, typer.Option("--keep-off", help="Leave off what is switched off.")] = False,
    as_json: AsJson = False,
) -> None:
    """Merge a state file, whole or not at all."""
    content, source = file.read(READ_BYTES), typer.format_filename(file.name, shorten=True)
    parse_file(content)  # a broken file is neither sent, nor a reason to create a hub
    hub = connect(with_tools=True)
    options = {"replace": replace, "dry_run": dry_run, "check": check, "keep_off": keep_off}
    answer = hub.send_bytes("POST", "state", content=content, source=source, **options)
    outcome = Outcome.model_validate_json(answer)
    _report(hub, outcome, as_json)
    if check and not outcome.matches:
        faults = [f"It would make {counted(len(outcome.changes), 'change')}."] if outcome.changes else []
        faults += [f"The hub has no {listed(outcome.unknown)}."] if outcome.unknown else []
        typer.echo(f"toolhub: {source} does not match the hub. {' '.join(faults)}", err=True)
        raise typer.Exit(1)


@app.command()
def save(
    name: str,
    note: Annotated[str, typer.Option(help="What it is for.")] = "",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace one of this name.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save the current settings under a name."""
    body = {"name": name, "note": note, "overwrite": overwrite}
    saved = connect(with_tools=True).send("POST", "states", body=body)
    show(saved, as_json, f"Saved {saved['name']!r}: {saved['summary']}.")


@app.command()
def restore(name: str, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Replace all overrides and rules with those of a saved state."""
    hub = connect()
    _report(
        hub, Outcome.model_validate(hub.send("POST", "states", name, "restore", dry_run=dry_run)), as_json
    )


@app.command()
def diff(before: str, after: Annotated[str, typer.Argument()] = NOW, as_json: AsJson = False) -> None:
    """Show what changes from one saved state to another, or to now."""
    changes = [Change(**each) for each in connect().items("states", before, "diff", to=after)]
    _list(changes, as_json, "They hold the same settings.")


@app.command("list")
def list_states(as_json: AsJson = False) -> None:
    """List the saved states, newest first."""
    hub = connect()
    show_list(
        hub.items("states", limit=1000),
        as_json,
        {
            "NAME": lambda state: state["name"],
            "HOLDS": lambda state: state["summary"],
            "SAVED": lambda state: moment(state["created_at"]),
            "BY": lambda state: state["created_by"],
            "NOTE": lambda state: state["note"],
        },
        f"There are no saved states. Make one with `{hub.program} state save NAME`.",
    )


@app.command()
def delete(name: str, as_json: AsJson = False) -> None:
    """Delete a saved state. The current settings stay as they are."""
    connect().send("DELETE", "states", name)
    show({"name": name}, as_json, f"Deleted the saved state {name!r}.")


def _list(changes: list[Change], as_json: bool, empty: str) -> None:
    show_list(
        changes,
        as_json,
        {
            "KIND": lambda change: change.kind,
            "NAME": lambda change: change.name,
            "SETTING": lambda change: change.setting,
            "BEFORE": lambda change: change.before_text,
            "AFTER": lambda change: change.after_text,
        },
        empty,
    )


def _report(hub: Connection, outcome: Outcome, as_json: bool) -> None:
    lines = [f"Note: {note}" for note in outcome.notes]
    if outcome.what_if:
        lines.append(outcome.what_if.summary)
    lines.append(outcome.summary)
    if outcome.undo:
        lines.append(f"To undo it: {hub.program} state restore {outcome.undo}")
    if outcome.changes and not as_json:
        _list(outcome.changes, as_json, "")
        print()
    show(outcome, as_json, "\n".join(lines))
