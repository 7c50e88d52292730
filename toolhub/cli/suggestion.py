from typing import Annotated

import typer

from toolhub.cli.common import AsJson, show, show_list
from toolhub.cli.connection import Connection, connect
from toolhub.core.errors import NotFoundError
from toolhub.core.policy.replay import Replay
from toolhub.core.sentences.words import in_words
from toolhub.core.suggestions.suggestion import Kind, State, repeats_in_words

app = typer.Typer()

SuggestionId = Annotated[str, typer.Argument(metavar="ID")]


@app.command("list")
def list_suggestions(
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None,
    state: Annotated[State, typer.Option(help="Those that wait, or those that were dealt with.")] = "open",
    as_json: AsJson = False,
) -> None:
    """List what the recorded calls speak for."""
    show_list(
        _connect().items("suggestions", kind=kind and kind.value, state=state),
        as_json,
        {
            "ID": lambda each: each["id"],
            "SUGGESTION": lambda each: each["title"],
            "EVIDENCE": lambda each: each["evidence"]["summary"],
        },
        f"There are no {state} suggestions.",
    )


@app.command("show")
def show_suggestion(suggestion_id: SuggestionId, as_json: AsJson = False) -> None:
    """Show a suggestion's evidence, its rule, and what it would have done to the recorded calls."""
    hub = _connect()
    replay = Replay.model_validate(hub.send("GET", "suggestions", suggestion_id, "what-if"))
    kind = suggestion_id.partition(":")[0]
    listed = (
        each for state in ("open", "dismissed") for each in hub.items("suggestions", kind=kind, state=state)
    )
    if not (found := next((each for each in listed if each["id"] == suggestion_id), None)):
        raise NotFoundError("This suggestion has just changed. List them again.")
    lines = [f"{found['title']}.", found["evidence"]["summary"]]
    if test := (found["rule"] or {}).get("test"):
        lines.append(f"Only when {in_words(test)}.")
    if fields := found["evidence"].get("repeats_only"):
        lines.append(repeats_in_words(fields))
    show(found | {"what_if": replay}, as_json, "\n".join([*lines, replay.summary]))


@app.command()
def apply(suggestion_id: SuggestionId, as_json: AsJson = False) -> None:
    """Apply a suggestion, unless it has changed since it was listed."""
    _act(suggestion_id, "apply", "Applied", as_json)


@app.command()
def undo(suggestion_id: SuggestionId, as_json: AsJson = False) -> None:
    """Put back what an applied suggestion changed."""
    _act(suggestion_id, "undo", "Undone", as_json)


@app.command()
def dismiss(suggestion_id: SuggestionId, as_json: AsJson = False) -> None:
    """Hide a suggestion from everyone."""
    _act(suggestion_id, "dismiss", "Dismissed", as_json)


@app.command()
def restore(suggestion_id: SuggestionId, as_json: AsJson = False) -> None:
    """Bring back a dismissed suggestion."""
    _act(suggestion_id, "restore", "Brought back", as_json)


def _connect() -> Connection:
    return connect(with_tools=True)


def _act(suggestion_id: str, verb: str, done: str, as_json: bool) -> None:
    answer = _connect().send("POST", "suggestions", suggestion_id, verb)
    show(answer, as_json, f"{done}: {answer['title']}.")
