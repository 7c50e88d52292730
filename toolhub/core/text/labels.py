"""The plain words for each set of precise terms. Pages show the words, with the term one hover away."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Tone = Literal["good", "warn", "bad", "info", "plain"]


class Label(NamedTuple):
    words: str
    meaning: str = ""
    tone: Tone = "plain"


_STATUSES = {
    "pending": Label("waiting", "It waits for a person to decide", "warn"),
    "approved": Label("approved", "A person said yes, and it has not started yet", "good"),
    "running": Label("running", "The tool is at work", "info"),
    "succeeded": Label("succeeded", "The tool ran, and answered", "good"),
    "failed": Label("failed", "The tool ran, and gave an error", "bad"),
    "timed_out": Label("timed out", "The tool took too long, and may still have taken effect", "bad"),
    "interrupted": Label("cut off", "It was stopped midway, and may or may not have taken effect", "warn"),
    "denied": Label("denied", "A person said no, so nothing ran", "bad"),
    "expired": Label("expired", "Its time ran out while it waited, so nothing ran"),
    "cancelled": Label("cancelled", "It was withdrawn while it waited, so nothing ran"),
    "refused": Label("blocked", "One of the hub's checks said no, so nothing ran"),
}
# What stopped a call. Each can follow "blocked by".
_GATES = {
    "caller": Label("the caller's rights", "Its key or person is off, gone, or may not call"),
    "run": Label("a stopped run", "Someone stopped this run"),
    "loaded": Label("a missing tool", "Nothing that is running has a tool of this name"),
    "scope": Label("the caller's namespaces", "The tool is outside them"),
    "request": Label("a malformed request", "The arguments are too large, or cannot be read"),
    "retry": Label("a mismatched retry", "It claims to repeat an earlier call, but differs from it"),
    "disk": Label("a full disk", "There was no room to record it"),
    "pause": Label("the pause", "All tools were paused"),
    "switches": Label("a switch", "The tool, its namespace, or its plugin or upstream was off"),
    "definition": Label("a changed tool", "The tool changed after the call was made"),
    "conditions": Label("a condition", "The tool is offered only in other circumstances"),
    "predicates": Label("a condition in code", "The tool's code offers it only in other circumstances"),
    "arguments": Label("wrong arguments", "They are not what the tool takes"),
    "rules": Label("a rule", "A rule denies it"),
    "sign_in": Label("a missing sign-in", "Its upstream needs a sign-in first"),
    "breaker": Label("a tripped breaker", "The tool kept failing, and is being rested"),
    "limits": Label("a limit", "A rate limit or a budget was used up"),
    "backlog": Label("too many waiting calls", "The caller has as many waiting as it may"),
    "approval": Label("the need for approval", "It needed a person's approval"),
}
# The same gates as the rows of Why?, where most of them pass.
_CHECKS = {
    "run": Label("run", "Has someone stopped this run?"),
    "loaded": Label("tool available", "Does anything that is running have the tool?"),
    "scope": Label("caller's rights", "May this caller call, and in this namespace?"),
    "retry": Label("retries", "Does it repeat an earlier call?"),
    "disk": Label("disk space", "Is there room to record it?"),
    "switches": Label("switches", "Is the tool on, with its namespace and its plugin or upstream?"),
    "definition": Label("tool unchanged", "Is the tool as it was when the call was made?"),
    "conditions": Label("conditions", "Is the tool offered in these circumstances?"),
    "arguments": Label("arguments", "Are they what the tool takes?"),
    "rules": Label("rules", "Does a rule allow it, deny it, or ask about it?"),
    "sign_in": Label("sign-in", "Is there a sign-in to its upstream for this call?"),
    "breaker": Label("breaker", "Has the tool been failing?"),
    "limits": Label("limits", "Does it fit its rate limits and budgets?"),
    "approval": Label("approval", "Must a person say yes first?"),
}
_VERDICTS = {
    "pass": Label("passes", "This check has no objection", "good"),
    "hold": Label("asks", "The call would wait for a person", "warn"),
    "refuse": Label("blocks", "The call would end here", "bad"),
    "unknown": Label("depends", "It takes more than was given here to tell", "info"),
    "skipped": Label("not checked", "There was nothing to check"),
}
# What Why? foresees for a call, and what a draft rule would have done to a recorded one.
_OUTCOMES = {
    **dict.fromkeys(("runs", "run"), Label("runs", "It starts at once", "good")),
    **dict.fromkeys(("waits", "held"), Label("waits", "It waits for a person to decide", "warn")),
    "denied": Label("denied", "A rule denies it", "bad"),
    "refused": Label("blocked", "One of the hub's checks says no", "bad"),
    "depends": Label("depends", "It takes more than was given here to tell", "info"),
    "unknown": Label("cannot tell", "The call's record does not hold enough"),
}
_BREAKERS = {
    "closed": Label("healthy", "Calls go through", "good"),
    "open": Label("tripped", "The tool kept failing, so its calls are blocked for a while", "bad"),
    "half-open": Label("recovering", "One trial call at a time goes through", "warn"),
}
# Each can follow "via".
_DOORS = {
    "mcp": Label("MCP", "An agent or an editor that is connected to the hub"),
    "rest": Label("the API", "A program that calls the hub over HTTP"),
    "app": Label("its own app", "A program that asks the hub, then runs the tool itself"),
    "dashboard": Label("the dashboard", "Someone tried the tool on its page"),
    "cli": Label("the command line", "Someone ran the toolhub command"),
    "python": Label("a Python script", "A script that opens the hub itself"),
    "agent": Label("a Python agent", "An agent in a script that opens the hub itself"),
    "claude-code": Label("Claude Code", "The coding agent's hook"),
    "codex": Label("Codex", "The coding agent's hook"),
    "cursor": Label("Cursor", "The coding agent's hook"),
    "gemini": Label("Gemini CLI", "The coding agent's hook"),
}
_PLUGINS = {
    "loaded": Label("working", "Its tools are loaded", "good"),
    "stale": Label("on an older version", "Its latest save did not load", "warn"),
    "broken": Label("broken", "It did not load, and offers no tools", "bad"),
    "unloaded": Label("unloaded", "Someone took its tools out, until it is reloaded"),
    "missing": Label("file is gone", "Its settings are kept for when it comes back"),
    "not loaded": Label("not running", "No running server has it"),
    "shadowed": Label("name taken", "An earlier plugin has a tool of this name", "warn"),
}
_UPSTREAMS = {
    "connected": Label("connected", "It answers", "good"),
    "connecting": Label("connecting", "The hub waits for it to answer"),
    "broken": Label("cannot connect", "The hub keeps trying", "bad"),
    "needs_sign_in": Label("needs sign-in", "Its tools cannot run until someone signs in", "warn"),
    "off": Label("off", "Someone switched it off"),
    "idle": Label("not running", "No running server is connected to it"),
}
_AUTHS = {
    "oauth": Label("once for the hub", "An admin signs in, and every call uses that one account."),
    "oauth-per-person": Label(
        "once for each person", "Everyone signs in, and their calls use their own account."
    ),
    "headers": Label("no sign-in", "The hub sends only the stored headers, if there are any."),
}
_SIGN_INS = {
    "signed_in": Label("signed in", "Calls use this sign-in", "good"),
    "needs_sign_in": Label("needs sign-in", "It has ended, so calls are blocked until a new one", "warn"),
    "signed_out": Label("not signed in", "Calls are blocked until a sign-in"),
}
_UPSTREAM_TOOLS = {
    "accepted": Label("accepted", "Agents get it as it was accepted", "good"),
    "held": Label("needs review", "It is new or has changed, and waits for an operator", "warn"),
    "unusable": Label("unusable", "The hub cannot offer it", "bad"),
    "gone": Label("no longer offered", "The upstream has stopped listing it"),
}
_TRANSPORTS = {
    "stdio": Label("local program", "The hub starts it on its own machine"),
    "http": Label("web address", "The hub reaches it over the network"),
    "sse": Label("web address", "The hub reaches it over the network, in MCP's older way"),
}
_EFFECTS = {
    "allow": Label("allow", "Run the call without asking, though the tool would ask.", "good"),
    "ask": Label("ask", "Make the call wait for a person. Beats allow.", "warn"),
    "deny": Label("deny", "Block the call. Beats ask and allow.", "bad"),
    "redact": Label("hide", "Hide private data in what comes back.", "info"),
}
_CONDITIONS = {
    "mode": Label("by mode", "It goes by the mode that the agent says it is in"),
    "context": Label("by task", "It goes by what the agent says it is doing"),
    "custom": Label("by other facts", "It goes by other values, such as a key's attributes"),
}
_TOPICS = {
    "approval": Label("waiting calls", "A call waits for approval"),
    "breaker": Label("tripped breakers", "A breaker trips"),
    "definition": Label("tools to review", "An upstream's new or changed tools need review"),
    "sign_in": Label("lost sign-ins", "An upstream needs a new sign-in"),
}
_ACCESS = {
    "read": Label("only reads", "It changes nothing"),
    "write": Label("can change things", "Its calls wait in a namespace that asks about writes"),
    "unknown": Label("may change things", "Nobody has said whether it only reads"),
}
# Of people. Each has the rights of those above it, but for the last.
_ROLES = {
    "viewer": Label("viewer", "reads"),
    "approver": Label("approver", "also decides approvals"),
    "operator": Label("operator", "also switches, sets rules and calls"),
    "admin": Label("admin", "also manages people, keys and plugins"),
    "agent": Label("agent", "sees no pages; their keys can call"),
}

LABELS: Mapping[str, Mapping[str, Label]] = {
    "status": _STATUSES,
    "gate": _GATES,
    "check": _CHECKS,
    "verdict": _VERDICTS,
    "outcome": _OUTCOMES,
    "breaker": _BREAKERS,
    "door": _DOORS,
    "plugin": _PLUGINS,
    "upstream": _UPSTREAMS,
    "auth": _AUTHS,
    "sign-in": _SIGN_INS,
    "upstream tool": _UPSTREAM_TOOLS,
    "transport": _TRANSPORTS,
    "effect": _EFFECTS,
    "condition": _CONDITIONS,
    "topic": _TOPICS,
    "access": _ACCESS,
    "role": _ROLES,
}


def label(table: str, term: object) -> Label:
    """A term that only a newer release knows reads as itself."""
    return LABELS[table].get(str(term)) or Label(str(term).replace("_", " "))
