"""Every kind of event. The values are stored and published, so they never change."""

from enum import StrEnum


class EventTopic(StrEnum):
    """What an event is about: the part of its kind before the colon."""

    APPROVAL = "approval"
    BREAKER = "breaker"
    BUDGET = "budget"
    CONDITION = "condition"
    HUB = "hub"
    KEY = "key"
    NAMESPACE = "namespace"
    NOTIFICATION = "notification"
    OAUTH = "oauth"
    PERSON = "person"
    PLUGIN = "plugin"
    PROCESS = "process"
    RULE = "rule"
    RUN = "run"
    STATE = "state"
    SUGGESTION = "suggestion"
    TOOL = "tool"
    UPSTREAM = "upstream"


class EventKind(StrEnum):
    APPROVAL_REQUESTED = "approval:requested"
    APPROVAL_SIGNED = "approval:signed"  # one approval of several, after which the call still waits
    APPROVAL_CHANGED = "approval:changed"  # its sign-off got stricter, or an approval stopped counting
    APPROVAL_DECIDED = "approval:decided"
    APPROVAL_REVEALED = "approval:revealed"
    APPROVAL_EXPIRED = "approval:expired"
    APPROVAL_CANCELLED = "approval:cancelled"
    APPROVAL_REFUSED = "approval:refused"

    BREAKER_OPENED = "breaker:opened"
    BREAKER_HALF_OPEN = "breaker:half-open"
    BREAKER_CLOSED = "breaker:closed"
    BREAKER_RESET = "breaker:reset"
    BREAKER_RESCHEDULED = "breaker:rescheduled"

    BUDGET_CREATED = "budget:created"
    BUDGET_CHANGED = "budget:changed"
    BUDGET_RESET = "budget:reset"
    BUDGET_REMOVED = "budget:removed"

    CONDITION_ADDED = "condition:added"
    CONDITION_CHANGED = "condition:changed"
    CONDITION_REMOVED = "condition:removed"

    HUB_PAUSED = "hub:paused"
    HUB_RESUMED = "hub:resumed"

    KEY_CREATED = "key:created"
    KEY_ENABLED = "key:enabled"
    KEY_DISABLED = "key:disabled"
    KEY_CHANGED = "key:changed"
    KEY_REVOKED = "key:revoked"

    NAMESPACE_CREATED = "namespace:created"
    NAMESPACE_ENABLED = "namespace:enabled"
    NAMESPACE_DISABLED = "namespace:disabled"
    NAMESPACE_CHANGED = "namespace:changed"
    NAMESPACE_REMOVED = "namespace:removed"

    NOTIFICATION_ADDED = "notification:added"
    NOTIFICATION_CHANGED = "notification:changed"
    NOTIFICATION_REMOVED = "notification:removed"
    NOTIFICATION_TESTED = "notification:tested"
    NOTIFICATION_FAILING = "notification:failing"
    NOTIFICATION_RECOVERED = "notification:recovered"

    OAUTH_CHANGED = "oauth:changed"
    OAUTH_GROUP_CHANGED = "oauth:group_changed"  # named for the group

    PERSON_CREATED = "person:created"
    PERSON_CHANGED = "person:changed"
    PERSON_PASSWORD_CHANGED = "person:password_changed"
    PERSON_LINK_MADE = "person:link_made"
    PERSON_REMOVED = "person:removed"
    PERSON_GROUP_MAPPED = "person:group_mapped"  # named for the group
    PERSON_GROUP_UNMAPPED = "person:group_unmapped"

    PLUGIN_LOADED = "plugin:loaded"
    PLUGIN_FAILED = "plugin:failed"
    PLUGIN_STOPPED = "plugin:stopped"
    PLUGIN_ENABLED = "plugin:enabled"
    PLUGIN_DISABLED = "plugin:disabled"
    PLUGIN_CHANGED = "plugin:changed"
    PLUGIN_UNLOADED = "plugin:unloaded"
    PLUGIN_RELOADED = "plugin:reloaded"
    PLUGIN_RESCANNED = "plugin:rescanned"
    PLUGIN_RENAMED = "plugin:renamed"
    PLUGIN_REMOVED = "plugin:removed"  # its file is gone
    PLUGIN_FORGOTTEN = "plugin:forgotten"  # an admin has dropped what was kept for its return
    PLUGIN_PATH_ADDED = "plugin:path_added"
    PLUGIN_PATH_REMOVED = "plugin:path_removed"

    PROCESS_PROVIDED = "process:provided"
    PROCESS_WITHDREW = "process:withdrew"
    PROCESS_LEFT = "process:left"

    RULE_ADDED = "rule:added"
    RULE_CHANGED = "rule:changed"
    RULE_REMOVED = "rule:removed"
    RULE_EXPIRED = "rule:expired"
    RULE_SCRIPT_SEEN = "rule:script_seen"  # a script has first called by the name in an `allow` rule

    RUN_STOPPED = "run:stopped"  # named for its `run_id`
    RUN_RESUMED = "run:resumed"

    STATE_SAVED = "state:saved"
    STATE_RESTORED = "state:restored"
    STATE_IMPORTED = "state:imported"
    STATE_DELETED = "state:deleted"

    # Each is named for its tool or key. What an applied one changes has an event of its own.
    SUGGESTION_APPLIED = "suggestion:applied"
    SUGGESTION_UNDONE = "suggestion:undone"
    SUGGESTION_DISMISSED = "suggestion:dismissed"
    SUGGESTION_RESTORED = "suggestion:restored"

    TOOL_REGISTERED = "tool:registered"
    TOOL_REDECLARED = "tool:redeclared"
    TOOL_CLASHED = "tool:clashed"
    TOOL_ENABLED = "tool:enabled"
    TOOL_DISABLED = "tool:disabled"
    TOOL_CHANGED = "tool:changed"
    TOOL_FORGOTTEN = "tool:forgotten"
    TOOL_UNREGISTERED = "tool:unregistered"  # only told to listeners
    TOOL_EXECUTED = "tool:executed"  # only told to listeners

    UPSTREAM_ADDED = "upstream:added"
    UPSTREAM_ENABLED = "upstream:enabled"
    UPSTREAM_DISABLED = "upstream:disabled"
    UPSTREAM_CHANGED = "upstream:changed"
    UPSTREAM_RESTARTED = "upstream:restarted"
    UPSTREAM_REMOVED = "upstream:removed"
    UPSTREAM_CONNECTED = "upstream:connected"
    UPSTREAM_BROKEN = "upstream:broken"
    UPSTREAM_LISTED = "upstream:listed"
    UPSTREAM_NEEDS_REVIEW = "upstream:held"
    UPSTREAM_ACCEPTED = "upstream:accepted"
    # Each names the `person` whose sign-in it is, or nobody for the hub's.
    UPSTREAM_SIGNED_IN = "upstream:signed_in"
    UPSTREAM_SIGNED_OUT = "upstream:signed_out"
    UPSTREAM_NEEDS_SIGN_IN = "upstream:needs_sign_in"

    @property
    def topic(self) -> EventTopic:
        return EventTopic(self.partition(":")[0])


def kinds_about(*topics: EventTopic) -> tuple[EventKind, ...]:
    return tuple(kind for kind in EventKind if kind.topic in topics)
