import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from toolhub.api.upstreams import Upstream, UpstreamDetail
from toolhub.cli import upstream_words as words
from toolhub.cli.common import AsJson, Asks, Duration, session, show, show_list, warn
from toolhub.core.errors import InvalidInputError, NotFoundError, suggestion
from toolhub.core.policy.callers import Caller
from toolhub.core.upstreams.client_files import read_client_file
from toolhub.core.upstreams.sign_ins import Auth, unless_revoked
from toolhub.core.upstreams.targets import Target, checked_target, parse_headers
from toolhub.runtime.hub import Hub
from toolhub.runtime.upstreams import controls as upstreams
from toolhub.runtime.upstreams import sign_ins, warnings
from toolhub.runtime.upstreams.importing import import_entries

app = typer.Typer()

Wait = Annotated[float, typer.Option(min=0, help="Seconds to wait for the connection.")]
Pairs = list[str] | None
ClientId = Annotated[
    str | None, typer.Option(help="A registered client. By default the hub registers itself.")
]
ClientSecret = Annotated[
    str | None, typer.Option(help="That client's secret; - reads it from standard input.")
]
Scope = Annotated[
    str | None, typer.Option(help="The scopes to ask for. By default, what the server suggests.")
]
_WAIT_SECONDS = 30


@app.command()
def add(
    name: str,
    command: Annotated[
        Pairs, typer.Argument(metavar="[-- COMMAND...]", help="Starts a stdio server.")
    ] = None,
    url: Annotated[str | None, typer.Option(help="The address of an HTTP server.")] = None,
    header: Annotated[Pairs, typer.Option(metavar="'NAME: VALUE'", help="Sent with each request.")] = None,
    sse: Annotated[bool, typer.Option("--sse", help="The URL speaks the older SSE transport.")] = False,
    env: Annotated[Pairs, typer.Option(metavar="NAME[=VALUE]", help="A variable for the command.")] = None,
    cwd: Annotated[Path | None, typer.Option(help="Where the command runs; by default, here.")] = None,
    auto_accept: Annotated[
        bool, typer.Option("--auto-accept", help="Never hold changed definitions.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Point an existing upstream elsewhere.")] = False,
    ask: Asks = None,
    wait: Wait = _WAIT_SECONDS,
    as_json: AsJson = False,
    auth: Annotated[Auth, typer.Option(help="Sign in once for the hub, or for each person.")] = Auth.HEADERS,
    oauth_client_id: ClientId = None,
    oauth_client_secret: ClientSecret = None,
    oauth_scope: Scope = None,
) -> None:
    """Add an MCP server, and accept the tools that it offers now."""
    if sse and command:
        raise InvalidInputError("--sse goes with --url, not with a command.")
    target = checked_target(
        transport="stdio" if command else "sse" if sse else "http",
        url=url,
        headers=parse_headers(header or []),
        command=command or [],
        env=_values(env or []),
        cwd=os.path.abspath(cwd or ".") if command or cwd else None,
        auth=auth,
        oauth_client_id=oauth_client_id or "",
        oauth_client_secret=_secret(oauth_client_secret) or "",
        oauth_scope=oauth_scope or "",
    )
    hub, actor = session()
    if replace:
        _warn_of_losses(hub, name, target)
        upstreams.retarget(hub, actor, name, target, ask)
        if auto_accept:
            warn(warnings.about_auto_accept(hub.database, name), about=name)
            upstreams.set_auto_accept(hub, actor, name, True)
    else:
        warn(warnings.about_adding(hub.database, name), about=name)
        upstreams.add_upstream(hub, actor, name, target, auto_accept=auto_accept, ask=ask)
    upstreams.await_connection(hub, [name], wait)
    detail = _detail(hub, actor, name)
    show(detail, as_json, words.added("Changed" if replace else "Added", detail))


@app.command("import")
def import_file(
    file: Path,
    input: Annotated[Pairs, typer.Option(metavar="ID[=VALUE]", help="The value of a ${input:ID}.")] = None,
    project: Annotated[Path | None, typer.Option(help="The folder that the client would have open.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be added; run nothing.")] = False,
    ask: Asks = None,
    wait: Wait = _WAIT_SECONDS,
    as_json: AsJson = False,
) -> None:
    """Add the servers in a file of Claude, Cursor, VS Code, Gemini CLI, Codex or Cline. This runs them."""
    entries = read_client_file(file.expanduser(), _values(input or []), project)
    hub, actor = session()
    added, skipped = import_entries(
        hub, actor, entries, lambda name, sentences: warn(sentences, about=name), dry_run=dry_run, ask=ask
    )
    if dry_run:
        lines = [words.preview(entry) for entry in added.values()]
        described: list[object] = [
            {"name": name, "address": entry.address, "imported": entry.record}
            for name, entry in added.items()
        ]
    else:
        upstreams.await_connection(hub, added, wait)
        found = [_detail(hub, actor, name) for name in added]
        lines, described = [words.imported(each) for each in found], [*found]
    lines += [f"Skipped {each['name']!r}. {each['reason']}" for each in skipped]
    ignored = entries[0].record.ignored_in_file if entries else []
    if ignored:
        lines.append(f"Ignored in the rest of the file: {', '.join(ignored)}")
    report = {"added": described, "skipped": skipped, "ignored": ignored}
    show(report, as_json, "\n".join(lines) or f"{file} lists no servers.")


@app.command("list")
def list_upstreams(as_json: AsJson = False) -> None:
    """List the upstreams with their health."""
    show_list(
        [Upstream(**each) for each in upstreams.list_upstreams(*session())],
        as_json,
        {
            "NAME": lambda each: each.name,
            "STATUS": lambda each: each.status,
            "TOOLS": lambda each: each.available,
            "HELD": lambda each: each.held,
            "ADDRESS": lambda each: each.address,
            "PROBLEM": words.problem,
        },
        "There are no upstreams. Add one with `toolhub upstream add NAME --url URL`.",
    )


@app.command("show")
def show_upstream(name: str, as_json: AsJson = False) -> None:
    """Show an upstream's tools, its last error, and the changes that need review."""
    detail = _detail(*session(), name)
    show(detail, as_json, words.sheet(detail))


@app.command()
def accept(
    name: str,
    tools: Annotated[Pairs, typer.Argument(help="By default, all that need review.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the definitions that need review, and accept them as they were shown."""
    hub, actor = session()
    to_review = {tool.name: tool for tool in _detail(hub, actor, name).tools if tool.change}
    for tool in tools or ():
        if tool not in to_review:
            raise NotFoundError(f"No definition of {tool!r} is held.{suggestion(tool, to_review)}")
    chosen = [to_review[tool] for tool in tools or to_review]
    if chosen and not yes:
        if as_json:
            raise InvalidInputError("With --json nothing can be asked: add --yes.")
        show(None, False, "\n\n".join(map(words.change, chosen)))
        typer.confirm("Accept?", abort=True)
    upstreams.accept(hub, actor, name, {tool.name: tool.change.digest for tool in chosen if tool.change})
    names = [tool.name for tool in chosen]
    show({"accepted": names}, as_json, f"Accepted {', '.join(names)}." if names else "Nothing is held.")


@app.command("auto-accept")
def auto_accept(
    name: str,
    off: Annotated[bool, typer.Option("--off", help="Hold changes again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Accept new and changed definitions without review, those that wait now included."""
    hub, actor = session()
    if not off:
        warn(warnings.about_auto_accept(hub.database, name), about=name)
    upstreams.set_auto_accept(hub, actor, name, not off)
    show(
        _detail(hub, actor, name),
        as_json,
        f"Changes of {name!r} are {'held for review' if off else 'accepted'}.",
    )


@app.command("auth")
def set_auth(
    name: str,
    auth: Auth,
    oauth_client_id: ClientId = None,
    oauth_client_secret: ClientSecret = None,
    oauth_scope: Scope = None,
    wait: Wait = _WAIT_SECONDS,
    as_json: AsJson = False,
) -> None:
    """Choose who signs in to an upstream: nobody, the hub, or each person. What is not given stays."""
    hub, actor = session()
    client = {"oauth_client_id": oauth_client_id, "oauth_client_secret": _secret(oauth_client_secret)}
    target = upstreams.changed_target(
        hub, name, None, None, None, auth=auth, oauth_scope=oauth_scope, **client
    )
    _warn_of_losses(hub, name, target)
    upstreams.retarget(hub, actor, name, target)
    upstreams.await_connection(hub, [name], wait)
    _show_summary(hub, actor, name, as_json, "Changed")


@app.command("sign-in")
def sign_in(name: str, as_json: AsJson = False) -> None:
    """Print the page at which to sign in. The server must be running when it is opened."""
    url = sign_ins.link_for(*session(), name)
    show({"url": url}, as_json, f"Open {url}")


@app.command("sign-out")
def sign_out(
    name: str,
    person: Annotated[str | None, typer.Option(help="Whose sign-in; by default, the hub's.")] = None,
    as_json: AsJson = False,
) -> None:
    """End a sign-in, and have the provider revoke its tokens."""
    revoked = sign_ins.sign_out(*session(), name, person)
    news = f"Signed {person or 'the hub'} out of {name!r}.{unless_revoked(revoked)}"
    show({"revoked": revoked}, as_json, news)


@app.command()
def reconnect(name: str, wait: Wait = _WAIT_SECONDS, as_json: AsJson = False) -> None:
    """Connect afresh and list its tools. A stdio server is restarted."""
    hub, actor = session()
    upstreams.reconnect(hub, actor, name)
    upstreams.await_connection(hub, [name], wait)
    verb = "Tried" if _detail(hub, actor, name).enabled else "Did not try"
    if _show_summary(hub, actor, name, as_json, verb).status in ("broken", "needs_sign_in"):
        raise typer.Exit(1)


@app.command()
def enable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch an upstream on. A tool that is off by itself stays off."""
    _switch(name, True, seconds, as_json)


@app.command()
def disable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch an upstream's tools off, and disconnect from it."""
    _switch(name, False, seconds, as_json)


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Remove an upstream with its credentials and pins. Its tools' settings and history stay."""
    upstreams.remove_upstream(*session(), name)
    show({"removed": name}, as_json, f"Removed {name!r}.")


def _warn_of_losses(hub: Hub, name: str, target: Target) -> None:
    warn(warnings.about_replacing(hub.database, name, target.credential_names), about=name)
    warn(warnings.about_sign_ins(hub.database, name, upstreams.realm_of(hub, name, target)), about=name)


def _secret(given: str | None) -> str | None:
    return sys.stdin.readline().strip() if given == "-" else given


def _switch(name: str, enabled: bool, seconds: float | None, as_json: bool) -> None:
    hub, actor = session()
    upstreams.switch_upstream(hub, actor, name, enabled, seconds)
    show(_detail(hub, actor, name), as_json, f"Upstream {name!r} is {'on' if enabled else 'off'}.")


def _detail(hub: Hub, actor: Caller, name: str) -> UpstreamDetail:
    return UpstreamDetail(**upstreams.describe_upstream(hub, actor, name))


def _show_summary(hub: Hub, actor: Caller, name: str, as_json: bool, verb: str) -> UpstreamDetail:
    detail = _detail(hub, actor, name)
    show(detail, as_json, words.summary(verb, detail))
    return detail


def _values(pairs: list[str]) -> dict[str, str]:
    """A name alone takes its value from the environment, which keeps a secret out of the shell's history."""
    values = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals and name not in os.environ:
            raise InvalidInputError("Write NAME=VALUE, or the name of a variable that is set.")
        values[name] = value if equals else os.environ[name]
    return values
