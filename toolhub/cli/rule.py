from typing import Annotated, Any

import typer

from toolhub.cli.common import AsJson, Duration, assignments, moment, show, show_list
from toolhub.cli.connection import Connection, Json, connect
from toolhub.core.policy.callers import with_kind
from toolhub.core.policy.replay import USUAL_CALLS, Replay
from toolhub.core.policy.rule_specs import RuleChange
from toolhub.core.policy.rules import Effect
from toolhub.core.redaction.kinds import KINDS
from toolhub.core.text.lists import from_commas
from toolhub.core.values.fields import checking

app = typer.Typer()

RuleId = Annotated[int, typer.Argument(metavar="ID")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Save nothing: replay the recorded calls instead.")]
Last = Annotated[int, typer.Option(help="How many calls a dry run replays.")]


@app.command("list")
def list_rules(as_json: AsJson = False) -> None:
    """List the rules, oldest first."""
    hub = connect()
    show_list(
        hub.items("rules"),
        as_json,
        {
            "ID": lambda rule: rule["id"],
            "RULE": lambda rule: rule["text"],
            "EXPIRES": lambda rule: "expired" if rule["expired"] else moment(rule["expires_at"]),
            "REASON": lambda rule: " ".join(filter(None, (rule["reason"], rule["warning"]))),
        },
        f"There are no rules. Make one with `{hub.program} rule add ask --tool NAME --when TEST`.",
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
    approvers: Annotated[
        list[str] | None,
        typer.Option(
            "--approver",
            "--approvers",
            metavar="GROUP",
            help="With ask: a group that may approve. Repeat it for more.",
        ),
    ] = None,
    approvals: Annotated[int, typer.Option(help="With ask: how many different people must approve.")] = 1,
    hide: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help=f"With redact: {', '.join(KINDS)}. Repeat it, or use commas."),
    ] = None,
    fields: Annotated[
        list[str] | None,
        typer.Option(
            "--field", "--fields", metavar="NAME", help="With redact: a field whose value is hidden."
        ),
    ] = None,
    seconds: Duration = None,
    dry_run: DryRun = False,
    last: Last = USUAL_CALLS,
    as_json: AsJson = False,
) -> None:
    """Add a rule. `deny` beats `ask`, and `ask` beats `allow`. `redact` hides values in results."""
    scope = {"tool": tool, "namespace": namespace, "caller": caller, "run_id": run_id}
    spec: Json = scope | {"effect": effect, "test": when, "reason": reason, "seconds": seconds}
    if approvers or approvals != 1:
        spec |= {"approvers": approvers or [], "approvals": approvals}
    for name, given in (("hide", hide), ("fields", fields)):
        if given:
            spec[name] = [each for text in given for each in from_commas(text)]
    hub = _connect_for(spec)
    if dry_run:
        _what_if(hub, {"rule": spec, "last": last}, as_json)
    else:
        _show_rule("Added", hub.send("POST", "rules", body=spec), as_json)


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
    # The other fields are text, whatever they look like: `run_id=7`, `test=true`.
    changes: dict[str, Any] = assignments(settings or ())
    for name, _, text in (pair.partition("=") for pair in settings or ()):
        if name in ("hide", "fields") and not isinstance(changes[name], list):
            changes[name] = from_commas(text)
        elif name not in ("approvers", "approvals", "hide", "fields"):
            changes[name] = None if changes[name] is None else text
    if seconds is not None:
        changes["seconds"] = seconds
    hub = _connect_for(changes)
    if dry_run:
        _what_if(hub, {"id": rule_id, "rule": changes, "last": last}, as_json)
    else:
        _show_rule("Changed", hub.send("PATCH", "rules", rule_id, body=changes), as_json)


@app.command()
def remove(
    rule_id: RuleId, dry_run: DryRun = False, last: Last = USUAL_CALLS, as_json: AsJson = False
) -> None:
    """Remove a rule."""
    if dry_run:
        _what_if(connect(), {"id": rule_id, "last": last}, as_json)
    else:
        _show_rule("Removed", connect().send("DELETE", "rules", rule_id), as_json)


@app.command()
def allow(
    call_id: Annotated[str, typer.Argument(metavar="CALL_ID")],
    run: Annotated[bool, typer.Option("--run", help="For the call's run, not for an hour.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let a held call's caller use its tool for that user, unasked, for an hour. The call still waits."""
    span = {"span": "run" if run else "hour"}
    _show_rule("Added", connect().send("POST", "calls", call_id, "allow", body=span), as_json)


def _connect_for(spec: Json) -> Connection:
    with checking("The rule"):  # REST's own complaint would not show the value
        RuleChange.model_validate(spec)
    return connect(with_tools=bool(spec.get("tool") or spec.get("namespace")))


def _show_rule(verb: str, rule: Json, as_json: bool) -> None:
    until = f", until {moment(rule['expires_at'])}" if rule["expires_at"] else ""
    warning = f"\n{rule['warning']}" if rule["warning"] else ""
    show(rule, as_json, f"{verb} rule {rule['id']}: {rule['text']}{until}{warning}")


def _what_if(hub: Connection, draft: Json, as_json: bool) -> None:
    replay = Replay.model_validate(hub.send("POST", "rules", "what-if", body=draft))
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
