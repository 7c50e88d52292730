from typing import Annotated, Any

import typer

from toolhub.api.rules import Rule
from toolhub.cli.common import AsJson, Duration, assignments, database_session, session, show, show_list
from toolhub.core.policy.callers import Caller, with_kind
from toolhub.core.policy.replay import Replay
from toolhub.core.policy.rules import Effect
from toolhub.runtime import opening
from toolhub.runtime.controls import rules
from toolhub.runtime.hub import Hub
from toolhub.runtime.whatif.replay import USUAL_CALLS
from toolhub.store import models

app = typer.Typer()

RuleId = Annotated[int, typer.Argument(metavar="ID")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Save nothing: replay the recorded calls instead.")]
Last = Annotated[int, typer.Option(help="How many calls a dry run replays.")]


@app.command("list")
def list_rules(as_json: AsJson = False) -> None:
    """List the rules, oldest first."""
    database, actor = database_session()
    show_list(
        [Rule.of(row, database.catalog) for row in rules.visible_rules(database, actor)],
        as_json,
        {
            "ID": lambda rule: rule.id,
            "RULE": lambda rule: rule.text,
            "EXPIRES": lambda rule: "expired" if rule.expired else rule.expires_at,
            "REASON": lambda rule: " ".join(filter(None, (rule.reason, rule.warning))),
        },
        "There are no rules. Make one with `toolhub rule add ask --tool NAME --when TEST`.",
    )


@app.command()
def add(
    effect: Effect,
    tool: Annotated[str, typer.Option(help="Only calls of this tool.")] = "",
    namespace: Annotated[str, typer.Option(help="Only tools in this namespace.")] = "",
    caller: Annotated[
        str, typer.Option(help="Only this key, person, script or agent: NAME, or KIND:NAME.")
    ] = "",
    run_id: Annotated[str, typer.Option(help="Only calls in this run.")] = "",
    when: Annotated[str, typer.Option(help="CEL, such as 'has(args.amount) && args.amount > 100'.")] = "",
    reason: Annotated[str, typer.Option(help="Shown on the card, or told to the model.")] = "",
    seconds: Duration = None,
    dry_run: DryRun = False,
    last: Last = USUAL_CALLS,
    as_json: AsJson = False,
) -> None:
    """Add a rule. `deny` beats `ask`, and `ask` beats `allow`."""
    scope = {"tool": tool, "namespace": namespace, "caller": caller, "run_id": run_id}
    spec = scope | {"effect": effect, "test": when, "reason": reason, "seconds": seconds}
    hub, actor = _session_knowing(spec)
    if dry_run:
        _show_replay(rules.try_rule(hub.database, actor, spec, last=last), as_json)
    else:
        _show_rule("Added", rules.add_rule(hub.database, actor, spec), as_json)


@app.command()
def change(
    rule_id: RuleId,
    settings: Annotated[list[str] | None, typer.Argument(metavar="FIELD=VALUE...")] = None,
    seconds: Duration = None,
    dry_run: DryRun = False,
    last: Last = USUAL_CALLS,
    as_json: AsJson = False,
) -> None:
    """Change a rule, as in `effect=deny`, `'test=args.amount > 500'` or `expires_at=null`."""
    # Every field is text, whatever it looks like: `run_id=7`, `test=true`.
    changes: dict[str, Any] = assignments(settings or ())
    for name, _, text in (pair.partition("=") for pair in settings or ()):
        changes[name] = None if changes[name] is None else text
    if seconds is not None:
        changes["seconds"] = seconds
    hub, actor = _session_knowing(changes)
    if dry_run:
        _show_replay(rules.try_rule(hub.database, actor, changes, rule_id, last), as_json)
    else:
        _show_rule("Changed", rules.change_rule(hub.database, actor, rule_id, changes), as_json)


@app.command()
def remove(
    rule_id: RuleId, dry_run: DryRun = False, last: Last = USUAL_CALLS, as_json: AsJson = False
) -> None:
    """Remove a rule."""
    if dry_run:
        _show_replay(rules.try_rule(*database_session(), None, rule_id, last), as_json)
    else:
        _show_rule("Removed", rules.remove_rule(*database_session(), rule_id), as_json)


@app.command()
def allow(
    call_id: Annotated[str, typer.Argument(metavar="CALL_ID")],
    run: Annotated[bool, typer.Option("--run", help="For the call's run, not for an hour.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let a held call's caller use its tool without approval for an hour. The call itself still waits."""
    _show_rule("Added", rules.allow_like(*database_session(), call_id, "run" if run else "hour"), as_json)


def _session_knowing(spec: dict[str, Any]) -> tuple[Hub, Caller]:
    return session(with_tools=bool(spec.get("tool") or spec.get("namespace")))


def _show_rule(verb: str, row: models.Rule, as_json: bool) -> None:
    until = f", until {row.expires_at:%Y-%m-%d %H:%M:%S} UTC" if row.expires_at else ""
    rule = Rule.of(row, opening.open().catalog)
    show(rule, as_json, f"{verb} rule {row.pk}: {row}{until}" + (f"\n{rule.warning}" if rule.warning else ""))


def _show_replay(replay: Replay, as_json: bool) -> None:
    show(replay, as_json, replay.summary)
    if replay.calls and not as_json:
        columns = {
            "CALL": lambda call: call.id,
            "TOOL": lambda call: call.tool,
            "CALLER": lambda call: with_kind(call.caller, call.caller_id),
            "CHANGE": lambda call: f"{call.before} -> {call.after}".replace("unknown", "cannot tell"),
            "ARGUMENTS": lambda call: call.excerpt,
        }
        show_list(replay.calls, False, columns, "")
