"""A wording for each kind of event. A function chooses one where a kind tells of several things.

`{who}` is an attribute of `Facts`, and `{after[role]}` a value of the event, which stays text.
"""

from collections.abc import Callable, Mapping

from toolhub.core.history.kinds import EventKind as Kind
from toolhub.core.history.sentences.facts import Facts
from toolhub.core.policy.oauth import EVERYONE


def _switched(facts: Facts) -> str:
    if facts.data.get("timer_ended"):
        return "The timer of {the} ran out, and left it {on_or_off}"
    if facts.before.get("enabled") == facts.after["enabled"]:
        return "{who} kept {the} {on_or_off}" + ("{timer}" if facts.timer else ", with no timer")
    return "{who} switched {on_or_off} {the}{timer}"


def _changed(facts: Facts) -> str:
    if "enabled" in facts.after:
        return _switched(facts)
    if "ask" in facts.after:
        return "{who} made {the} ask for approval of {after[ask]} (was {before[ask]})"
    return "{who} changed {the}{changes}" if facts.changes else "{who} saved {the}, with the same values"


def _upstream_changed(facts: Facts) -> str:
    if "address" in facts.after and not facts.changes:
        return "{who} saved the address and credentials of {the} again"
    return _changed(facts)


def _decided(facts: Facts) -> str:
    if facts.data["approved"]:
        return "{who} {edited}approved {call}{for_user}{with_others}{because}"
    return "{who} denied {call}{for_user}{because}"


def _key_created(facts: Facts) -> str:
    if "client_name" in facts.after:
        return "{who} connected the client “{after[client_name]}”, as {the}{rights}{expiry}"
    return "{who} made {the}{rights}{expiry}"


def _oauth_changed(facts: Facts) -> str:
    lasting = "made new grants last {after[days]} days (was {before[days]})"
    if "enabled" not in facts.after:
        return "{who} " + lasting
    return "{who} turned {on_or_off} connecting with OAuth" + f", and {lasting}" * ("days" in facts.after)


def _oauth_group_changed(facts: Facts) -> str:
    group = "everyone" if facts.event.name == EVERYONE else "the group {it}"
    if facts.after["namespaces"] == []:
        return f"{{who}} took away the right to connect with OAuth that was given to {group}"
    return f"{{who}} let {group} connect with OAuth to {{reach}}"


def _person_changed(facts: Facts) -> str:
    if list(facts.after) == ["active"]:
        return "{who} ended the suspension of {it}" if facts.after["active"] else "{who} suspended {it}"
    if list(facts.after) == ["link_expires_at"]:
        return "The link for {it} to set a password was withdrawn, since its maker is no longer an admin"
    return "{who} changed the account of {it}{changes}"


def _link_made(facts: Facts) -> str:
    ended = ", and ended the old password" * (facts.after.get("can_log_in") is False)
    return "{who} made a link for {it} to set a password{expiry}" + ended


def _plugin_loaded(facts: Facts) -> str:
    loaded = "{who} loaded the plugin {it}" + " again" * bool(facts.before)
    return loaded + ", with {tools}" * ("tools" in facts.after)


def _tool_registered(facts: Facts) -> str:
    return "The tool {it} arrived in the namespace {data[namespace]}" + ", switched off" * (
        not facts.data["enabled"]
    )


def _state_saved(facts: Facts) -> str:
    replaced = ", in place of an older one" * bool(facts.data.get("overwritten"))
    return "{who} saved the state {it}" + replaced + ": “{after[note]}”" * bool(facts.after.get("note"))


def _destination_changed(facts: Facts) -> str:
    if list(facts.after) == ["address"]:  # an address is a secret, so the event holds neither
        return "{who} gave the destination {it} a new address"
    return "{who} changed the destination {it}{changes}"


def _tested(facts: Facts) -> str:
    return "{who} sent a test to {it}, which " + ("arrived" if facts.after["delivered"] else "did not arrive")


WORDINGS: Mapping[str, str | Callable[[Facts], str]] = {
    Kind.APPROVAL_REQUESTED: "{who} asked to call {called}{for_user}{still_needs}{because}",
    Kind.APPROVAL_SIGNED: "{who} {edited}signed off {call}{for_user}{still_needs}{because}",
    Kind.APPROVAL_CHANGED: "The sign-off changed on {call}{because}",
    Kind.APPROVAL_DECIDED: _decided,
    Kind.APPROVAL_REVEALED: "{who} looked at the secrets in {call}",
    Kind.APPROVAL_EXPIRED: "Time ran out for {call}{for_user}{because}",
    Kind.APPROVAL_CANCELLED: "{call}{for_user} was cancelled while it waited{because}",
    Kind.APPROVAL_REFUSED: "{call}{for_user} was blocked after it had waited{because}",
    Kind.BREAKER_OPENED: "The breaker of {it} tripped (open){because}",
    Kind.BREAKER_HALF_OPEN: "The breaker of {it} began recovering (half-open), with one trial call at a time",
    Kind.BREAKER_CLOSED: "The breaker of {it} became healthy (closed) again",
    Kind.BREAKER_RESET: "{who} reset the breaker of {it} to healthy (closed)",
    Kind.BREAKER_RESCHEDULED: "{who} moved the next trial call of {it}, whose breaker was tripped (open)",
    Kind.BUDGET_CREATED: "{who} made {the}, of {caps}",
    Kind.BUDGET_CHANGED: _changed,
    Kind.BUDGET_RESET: "{who} reset {the}, which had counted {spent}",
    Kind.BUDGET_REMOVED: "{who} removed {the}, of {caps}",
    Kind.CONDITION_ADDED: "{who} made {it} available only when {condition}",
    Kind.CONDITION_CHANGED: "{who} changed a condition of {it} from {old_condition} to {condition}",
    Kind.CONDITION_REMOVED: "{who} removed the condition {condition} from {it}",
    Kind.HUB_PAUSED: "{who} paused {it}{because}",
    Kind.HUB_RESUMED: "{who} resumed {it}",
    Kind.KEY_CREATED: _key_created,
    Kind.KEY_ENABLED: "{who} switched on {the}{because}",
    Kind.KEY_DISABLED: "{who} switched off {the}{because}",
    Kind.KEY_CHANGED: lambda facts: (
        "{who} changed {the}" + ("{changes}" if facts.changes else ": its {settings}")
    ),
    Kind.KEY_REVOKED: "{who} revoked {the} for good{because}",
    Kind.NAMESPACE_CREATED: "{who} made {the}",
    Kind.NAMESPACE_ENABLED: _switched,
    Kind.NAMESPACE_DISABLED: _switched,
    Kind.NAMESPACE_CHANGED: _changed,
    Kind.NAMESPACE_REMOVED: "{who} removed {the}",
    Kind.NOTIFICATION_ADDED: "{who} added the destination {it}, to be told of {topics}",
    Kind.NOTIFICATION_CHANGED: _destination_changed,
    Kind.NOTIFICATION_REMOVED: "{who} removed the destination {it}",
    Kind.NOTIFICATION_TESTED: _tested,
    Kind.NOTIFICATION_FAILING: "Messages to {it} stopped getting through",
    Kind.NOTIFICATION_RECOVERED: "Messages to {it} got through again",
    Kind.OAUTH_CHANGED: _oauth_changed,
    Kind.OAUTH_GROUP_CHANGED: _oauth_group_changed,
    Kind.PERSON_CREATED: "{who} added {it}{rights}",
    Kind.PERSON_CHANGED: _person_changed,
    Kind.PERSON_PASSWORD_CHANGED: lambda facts: (
        "{who} set a new password" + " for {it}" * (facts.event.actor != facts.event.name)
    ),
    Kind.PERSON_LINK_MADE: _link_made,
    Kind.PERSON_REMOVED: "{who} removed the account of {it}",
    Kind.PERSON_GROUP_MAPPED: "{who} gave the role {after[role]} to the sign-on group {it}",
    Kind.PERSON_GROUP_UNMAPPED: "{who} took the role {before[role]} from the sign-on group {it}",
    Kind.PLUGIN_LOADED: _plugin_loaded,
    Kind.PLUGIN_FAILED: "The plugin {it} failed to load{because}",
    Kind.PLUGIN_STOPPED: "The plugin {it} stopped offering its tools",
    Kind.PLUGIN_ENABLED: _switched,
    Kind.PLUGIN_DISABLED: _switched,
    Kind.PLUGIN_CHANGED: _changed,
    Kind.PLUGIN_UNLOADED: "{who} unloaded {the}",
    Kind.PLUGIN_RELOADED: "{who} reloaded {the}",
    Kind.PLUGIN_RESCANNED: "{who} had the hub look for new plugins in {it}",
    Kind.PLUGIN_RENAMED: "The plugin {before[name]} was renamed {it}",
    Kind.PLUGIN_REMOVED: "The file of {the} disappeared, with {tools}",
    Kind.PLUGIN_FORGOTTEN: "{who} removed the settings that were kept for {the}",
    Kind.PLUGIN_PATH_ADDED: "{who} added {it} to the places where plugins are found",
    Kind.PLUGIN_PATH_REMOVED: "{who} removed {it} from the places where plugins are found",
    Kind.PROCESS_PROVIDED: "The process {it} began to offer {tools}",
    Kind.PROCESS_WITHDREW: "The process {it} stopped offering {tools}",
    Kind.PROCESS_LEFT: "The process {it} ended, and took away {tools}",
    Kind.RULE_ADDED: "{who} added {it}{expiry}: {rule}",
    Kind.RULE_CHANGED: "{who} changed {it} (“{data[rule]}”){changes}",
    Kind.RULE_REMOVED: "{who} removed {it}: {rule}",
    Kind.RULE_EXPIRED: "The expired {it} was cleared away: {rule}",
    Kind.RULE_SCRIPT_SEEN: "A script first called as {after[script]}, a name that {it} allows",
    Kind.RUN_STOPPED: "{who} stopped {data[caller]}'s run {it}{cancelled}{because}",
    Kind.RUN_RESUMED: "{who} let {data[caller]}'s run {it} go on",
    Kind.STATE_SAVED: _state_saved,
    Kind.STATE_RESTORED: "{who} restored {the}, which made {changed_count}",
    Kind.STATE_IMPORTED: "{who} imported {it}, which made {changed_count}",
    Kind.STATE_DELETED: "{who} deleted the saved state {it}",
    Kind.SUGGESTION_APPLIED: "{who} applied the suggestion {suggestion} to {it}",
    Kind.SUGGESTION_UNDONE: "{who} undid the suggestion {suggestion} for {it}",
    Kind.SUGGESTION_DISMISSED: "{who} dismissed the suggestion {suggestion} for {it}",
    Kind.SUGGESTION_RESTORED: "{who} brought back the suggestion {suggestion} for {it}",
    Kind.TOOL_REGISTERED: _tool_registered,
    Kind.TOOL_REDECLARED: lambda facts: (
        "The code of {it} changed{changes}" if facts.changes else "The tool {it} came from a new source"
    ),
    Kind.TOOL_CLASHED: "Two tools have the name {it}: “{after[clash]}”",
    Kind.TOOL_ENABLED: _switched,
    Kind.TOOL_DISABLED: _switched,
    Kind.TOOL_CHANGED: _changed,
    Kind.TOOL_FORGOTTEN: "{who} had the hub forget {it} and its settings",
    Kind.TOOL_UNREGISTERED: "{who} took away the tool {it}",
    Kind.TOOL_EXECUTED: "{who} called {it}",
    Kind.UPSTREAM_ADDED: "{who} added {the}, at {after[address]}",
    Kind.UPSTREAM_ENABLED: _switched,
    Kind.UPSTREAM_DISABLED: _switched,
    Kind.UPSTREAM_CHANGED: _upstream_changed,
    Kind.UPSTREAM_RESTARTED: "{who} had the hub connect to {the} afresh",
    Kind.UPSTREAM_REMOVED: "{who} removed {the}",
    Kind.UPSTREAM_CONNECTED: "The hub connected to {the}",
    Kind.UPSTREAM_BROKEN: "The hub could not connect to {the}{because}",
    Kind.UPSTREAM_LISTED: "The upstream {it} {listing}",
    Kind.UPSTREAM_NEEDS_REVIEW: "The upstream {it} added or changed {tools}, which someone must review",
    Kind.UPSTREAM_ACCEPTED: "{who} accepted the changes to {tools} of {the}",
    Kind.UPSTREAM_SIGNED_IN: lambda facts: (
        "{who} signed in to {the}" if facts.data.get("person") else "{who} signed the hub in to {the}"
    ),
    Kind.UPSTREAM_SIGNED_OUT: lambda facts: (
        "{who} signed out of {the}"
        if facts.data.get("person") == facts.event.actor
        else "{who} ended {whose_sign_in} to {the}"
    ),
    Kind.UPSTREAM_NEEDS_SIGN_IN: "The upstream {it} no longer takes {whose_sign_in}{because}",
}
