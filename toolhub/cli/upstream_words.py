"""Upstreams and their changed definitions, as a terminal shows them."""

from textwrap import indent

from django.template.defaultfilters import pluralize

from toolhub.api.upstreams import Upstream, UpstreamDetail, UpstreamTool
from toolhub.core.policy.presets import Preset
from toolhub.core.text.invisible import spelled_out
from toolhub.core.text.labels import label
from toolhub.core.upstreams.client_files import Entry
from toolhub.core.upstreams.differences import differences
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.core.upstreams.sign_ins import HUB, Auth, registered_callback_path, sign_in_path
from toolhub.runtime.origin import origin


def summary(verb: str, upstream: UpstreamDetail) -> str:
    subject = f"{verb} {upstream.name!r}"
    if upstream.status == "broken":
        told = "\n".join([upstream.last_error, *_how_to_sign_in(upstream)])
        return f"{subject}, but it is not connected:\n{indent(told, '  ')}"
    if upstream.status == "needs_sign_in":
        return "\n  ".join([f"{subject}, which needs a sign-in.", *_how_to_sign_in(upstream)])
    if upstream.status == "off":
        return f"{subject}, which is switched off."
    if upstream.status == "connecting" and upstream.waiting_for:
        return f"{subject}. The server is waiting for {upstream.waiting_for}."
    if upstream.status == "connecting" or not upstream.listed_at:
        return f"{subject}. It has not answered yet: see `toolhub upstream show {upstream.name}`."
    lines = [f"{subject}: {upstream.available} tool{pluralize(upstream.available)}.", upstream.warning]
    if upstream.held:
        lines.append(f"{upstream.held} held for review: `toolhub upstream accept {upstream.name}`.")
    lines += [f"{tool.name} is left out. {tool.problem}" for tool in upstream.tools if tool.problem]
    return "\n  ".join(filter(None, lines))


def _how_to_sign_in(upstream: UpstreamDetail) -> list[str]:
    name = upstream.name
    if upstream.offers_sign_in:
        return [
            f"To sign in once for the hub: toolhub upstream auth {name} oauth",
            f"For each person to sign in: toolhub upstream auth {name} oauth-per-person",
        ]
    if upstream.status != "needs_sign_in":
        return []
    lines = [f"Sign in at {origin()}{sign_in_path(name, HUB if upstream.auth == Auth.OAUTH else None)}"]
    if upstream.oauth_client_id:
        lines.insert(
            0, f"Its client must have the redirect address {origin()}{registered_callback_path(name)}"
        )
    return lines


def _sign_ins(upstream: UpstreamDetail) -> str:
    if upstream.auth == Auth.HEADERS:
        return ""
    lines = [label("auth", upstream.auth).words]
    for each in upstream.sign_ins:
        notes = [label("sign-in", each.status).words + ".", each.lost_because]
        notes += [f"It needs more access: {each.wanted_scope}"] * bool(each.wanted_scope)
        lines.append(f"{each.person or 'the hub'}: {' '.join(filter(None, notes))}")
    return f"\n{' ' * 13}".join(lines + _how_to_sign_in(upstream))


def added(verb: str, upstream: UpstreamDetail) -> str:
    return "\n  ".join([summary(verb, upstream), *_unasked(upstream)])


def _unasked(upstream: UpstreamDetail) -> list[str]:
    free = [tool for tool in upstream.tools if tool.status == "accepted" and tool.preset == Preset.FREE]
    may_write = sum(tool.access != "read" for tool in free)
    if upstream.available and upstream.enabled:
        line = f"{len(free)} tool{pluralize(free)} will run unasked"
        line += f", and {may_write} of them may write." if may_write else " (only reads)." if free else "."
    elif upstream.ask == "nothing":
        line = "Its tools will run unasked, except those that it marks as destructive."
    else:
        return [f"Its namespace asks for {upstream.ask}."]
    if upstream.ask != "nothing":
        return [f"{line} Its namespace asks for {upstream.ask}."]
    command = f"toolhub namespace ask {upstream.name} writes"
    return [line, f"To ask for writes, add it with `--ask writes`, or now: {command}"]


def problem(upstream: Upstream) -> str:
    if upstream.status == "broken":
        return upstream.last_error.partition("\n")[0]
    return f"Waiting for {upstream.waiting_for}." if upstream.waiting_for else upstream.warning


def preview(entry: Entry) -> str:
    return "\n  ".join([f"Would add {entry.name!r}: {entry.address}", *_import_lines(entry.record)])


def imported(upstream: UpstreamDetail) -> str:
    lines = [added("Added", upstream), *_import_lines(upstream.imported or ImportRecord())]
    if off := [tool.name for tool in upstream.tools if not tool.enabled]:
        lines.append(f"Off now: {', '.join(off)}")
    return "\n  ".join(lines)


def _import_lines(record: ImportRecord) -> list[str]:
    return [f"{heading}: {text}" for heading, text in record.facts.items()]


def sheet(upstream: UpstreamDetail) -> str:
    facts = {
        "Status": upstream.status,
        "Waiting for": upstream.waiting_for,
        "Address": f"{upstream.address} ({upstream.transport})",
        "Credentials": ", ".join(upstream.credential_names),
        "Sign-in": _sign_ins(upstream),
        "Client": " of ".join(filter(None, (upstream.oauth_client_id, upstream.oauth_issuer))),
        "Scope": upstream.oauth_scope,
        "Server": ", ".join(filter(None, (upstream.server, upstream.protocol))),
        "Changes": "accepted automatically" if upstream.auto_accept else "held for review",
        "Asks for": upstream.ask,
        "Warning": upstream.warning,
    }
    if record := upstream.imported:
        lines = [f"from {record.file}", *_import_lines(record)]
        if record.ignored_in_file:
            lines.append(f"Ignored in the rest of the file: {', '.join(record.ignored_in_file)}")
        facts["Imported"] = f"\n{' ' * 13}".join(lines)
    if when := upstream.last_error_at:
        facts["Last error"] = f"{when:%Y-%m-%d %H:%M:%S} UTC\n{indent(upstream.last_error, ' ' * 13)}"
    width = max((len(tool.name) for tool in upstream.tools), default=0)
    tools = [f"{tool.name:{width}}  {tool.status:8}  {_note(tool)}".rstrip() for tool in upstream.tools]
    parts = ["\n".join(f"{label:13}{text}" for label, text in facts.items() if text), "\n".join(tools)]
    return "\n\n".join(filter(None, parts + [change(tool) for tool in upstream.tools]))


def change(tool: UpstreamTool) -> str:
    if tool.change is None:
        return ""
    lines = [f"{tool.name} is {'new' if tool.change.before is None else 'changed'}:"]
    for part, pairs in differences(tool.change.before, tool.change.after).items():
        lines.append(f"  {part}")
        for before, after in pairs:
            marked = (
                [(" ", "…" if before is None else before)]
                if before == after
                else [("-", before), ("+", after)]
            )
            lines += [f"  {mark} {spelled_out(text)}" for mark, text in marked if text is not None]
    if coming := tool.once_accepted:
        ended = f" What an operator set for the old definition ends: {', '.join(coming.ended)}."
        lines.append(
            f"  Once accepted: {coming.access}, {coming.preset.label}.{ended if coming.ended else ''}"
        )
    return "\n".join(lines)


def _note(tool: UpstreamTool) -> str:
    return tool.problem or ("off" if not tool.enabled else "needs approval" if tool.requires_approval else "")
