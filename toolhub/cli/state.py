import sys
from typing import Annotated

import typer

from toolhub.api.states import SavedState
from toolhub.cli.common import AsJson, database_session, session, show, show_list
from toolhub.core.errors import InvalidInputError
from toolhub.core.state.changes import Change
from toolhub.core.state.outcome import Outcome
from toolhub.core.state.reading import READ_BYTES, parse_file
from toolhub.runtime.controls import states

app = typer.Typer()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]


@app.command()
def export(
    name: Annotated[str, typer.Argument(help="A saved state.")] = states.NOW,
    csv: Annotated[bool, typer.Option("--csv", help="Print a table for spreadsheets.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the current settings, or a saved state, as JSON."""
    if csv and as_json:
        raise InvalidInputError("Choose --csv or --json, not both.")
    text = states.export_file(*database_session(with_tools=True), name, "csv" if csv else "json")
    sys.stdout.buffer.write(text.encode())  # the same bytes, whatever the terminal's encoding


@app.command("import")
def import_file(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="A file of Toolhub's or oneringai's, or -.")],
    replace: Annotated[bool, typer.Option("--replace", help="Also unset all that it does not name.")] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Merge a state file, whole or not at all."""
    document, source = parse_file(file.read(READ_BYTES)), typer.format_filename(file.name, shorten=True)
    hub, actor = session(with_tools=True)
    _report(
        states.import_state(hub.database, actor, document, source=source, replace=replace, dry_run=dry_run),
        as_json,
    )


@app.command()
def save(
    name: str,
    note: Annotated[str, typer.Option(help="What it is for.")] = "",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace one of this name.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save the current settings under a name."""
    row = states.save_state(*database_session(with_tools=True), name, note, overwrite=overwrite)
    show(SavedState.model_validate(row), as_json, f"Saved {row.name!r}: {row.summary}.")


@app.command()
def restore(name: str, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Replace all overrides and rules with those of a saved state."""
    _report(states.restore_state(*database_session(), name, dry_run=dry_run), as_json)


@app.command()
def diff(before: str, after: Annotated[str, typer.Argument()] = states.NOW, as_json: AsJson = False) -> None:
    """Show what changes from one saved state to another, or to now."""
    _list(states.compare_states(*database_session(), before, after), as_json, "They hold the same settings.")


@app.command("list")
def list_states(as_json: AsJson = False) -> None:
    """List the saved states, newest first."""
    rows = states.list_states(*database_session(), None, states.MOST_LISTED).items
    show_list(
        [SavedState.model_validate(row) for row in rows],
        as_json,
        {
            "NAME": lambda state: state.name,
            "HOLDS": lambda state: state.summary,
            "SAVED": lambda state: state.created_at,
            "BY": lambda state: state.created_by,
            "NOTE": lambda state: state.note,
        },
        "There are no saved states. Make one with `toolhub state save NAME`.",
    )


@app.command()
def delete(name: str, as_json: AsJson = False) -> None:
    """Delete a saved state. The current settings stay as they are."""
    states.delete_state(*database_session(), name)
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


def _report(outcome: Outcome, as_json: bool) -> None:
    lines = [f"Note: {note}" for note in outcome.notes]
    if outcome.what_if:
        lines.append(outcome.what_if.summary)
    lines.append(outcome.summary)
    if outcome.undo:
        lines.append(f"To undo it: toolhub state restore {outcome.undo}")
    if outcome.changes and not as_json:
        _list(outcome.changes, as_json, "")
        print()
    show(outcome, as_json, "\n".join(lines))
