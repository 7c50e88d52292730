"""What a wording can say of an event. Each `{name}` in a wording is an attribute of `Facts`."""

from datetime import datetime
from typing import Any

from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind
from toolhub.core.history.sentences.fields import changes, names
from toolhub.core.history.sentences.parts import Name, Part, brief, quoted
from toolhub.core.policy.meters import exact, plain
from toolhub.core.policy.sign_offs import SignOff, lacking, tallies_of
from toolhub.core.policy.users import with_mark
from toolhub.core.redaction.kinds import hidden_in_words
from toolhub.core.sentences.words import in_words
from toolhub.core.text.labels import label
from toolhub.core.text.lists import counted
from toolhub.core.values.durations import duration_in_words

_NAMED_FOR_A_TOOL = ("approval", "breaker", "condition", "suggestion")
_NAMED_FOR_A_GROUP = (
    EventKind.PERSON_GROUP_MAPPED,
    EventKind.PERSON_GROUP_UNMAPPED,
    EventKind.OAUTH_GROUP_CHANGED,
)


class Facts:
    """Those that begin with a space or a comma are empty when there is nothing to say."""

    def __init__(self, event: Event) -> None:
        self.event = event
        self.before: dict[str, Any] = event.before if isinstance(event.before, dict) else {}
        self.after: dict[str, Any] = event.after if isinstance(event.after, dict) else {}
        self.data = event.data

    @property
    def all(self) -> dict[str, Any]:
        """Every value that the event holds, the newer where it has two."""
        return {**self.before, **self.after, **self.data}

    @property
    def who(self) -> Name:
        return Name(brief(self.event.actor) or "someone", "actor", self.event.actor)

    @property
    def it(self) -> Name:
        topic = "tool" if self.event.topic in _NAMED_FOR_A_TOOL else self.event.topic
        if self.event.kind in _NAMED_FOR_A_GROUP:
            topic = "group"
        found_by = self.data.get("rule_id") or (topic == "run" and self.data.get("run")) or self.event.name
        return Name(brief(self.event.name), topic, str(found_by))

    @property
    def the(self) -> list[Part]:
        """Its subject, with what sort of thing that is unless it is a tool."""
        return [self.it] if self.event.topic == "tool" else [f"the {self.event.topic} ", self.it]

    @property
    def changes(self) -> list[Part]:
        clauses = changes(self.before, self.after, "their" if self.event.topic == "person" else "its")
        return [": ", *clauses] if clauses else []

    @property
    def settings(self) -> str:
        return names(name.replace("_", " ") for name in self.after)

    @property
    def because(self) -> str:
        reason = self.all.get("reason") or self.all.get("error")
        return f": {quoted(reason)}" if reason else ""

    @property
    def on_or_off(self) -> str:
        return "on" if self.after["enabled"] else "off"

    @property
    def timer(self) -> list[Part]:
        if not self.after.get("until"):
            return []
        stays = self.after.get("enabled_afterwards") == self.after["enabled"]
        return [*self._lasting(self.after["until"]), f", and it stays {self.on_or_off} after that" * stays]

    @property
    def expiry(self) -> list[Part]:
        end = self.after.get("expires_at") or self.after.get("link_expires_at")
        return [", good", *self._lasting(end)] if end else []

    def _lasting(self, until: str) -> list[Part]:
        end = datetime.fromisoformat(until)
        seconds = round((end - self.event.at).total_seconds())
        return [f" for {duration_in_words(seconds, roughly=True)}"] if seconds > 0 else [" until ", end]

    @property
    def call(self) -> list[Part]:
        return [f"{brief(self.data['caller'])}'s call to ", self.called]

    @property
    def called(self) -> Name:
        return Name(brief(self.event.name), "call", self.data["call_id"])

    @property
    def for_user(self) -> str:
        user = self.data.get("user")
        return f" for {with_mark(brief(user), self.data['user_verified'])}" if user else ""

    @property
    def edited(self) -> str:
        return "edited and " if self.data.get("edited") else ""

    @property
    def still_needs(self) -> str:
        needed = lacking(tallies_of(self.data.get("sign_offs")))
        return f", which needs {needed}" if needed else ""

    @property
    def with_others(self) -> str:
        given = (name for each in tallies_of(self.data.get("sign_offs")) for name in each.given)
        others = [name for name in dict.fromkeys(given) if name != self.event.actor]
        return f", as {names(others)} had" if others else ""

    @property
    def tools(self) -> str:
        tools = self.all["tools"]
        return counted(len(tools), "tool") + (f" ({names(tools)})" if tools else "")

    @property
    def listing(self) -> str:
        offered, gone = self.after["offered"], self.after["gone"]
        news = [f"offered {counted(len(offered), 'new or changed tool')} ({names(offered)})"] * bool(offered)
        return " and ".join(news + [f"stopped offering {names(gone)}"] * bool(gone)) or "listed no new tools"

    @property
    def whose_sign_in(self) -> str:
        return f"{brief(self.data.get('person') or 'the hub')}'s sign-in"

    @property
    def rights(self) -> str:
        role, namespaces, groups = (self.after.get(name) for name in ("role", "namespaces", "groups"))
        words = f" with the role {brief(role)}" if role else " with no role"
        if namespaces is not None:
            words += f", limited to {names(namespaces) or 'no namespace'}"
        if groups:
            words += f", in the group{'s' * (len(groups) > 1)} {names(groups)}"
        return words + (f", owned by {brief(owner)}" if (owner := self.after.get("owner")) else "")

    @property
    def reach(self) -> str:
        return "every namespace" if self.after["namespaces"] is None else names(self.after["namespaces"])

    @property
    def caps(self) -> str:
        calls, cost = self.all["max_calls"], self.all["max_cost"]
        caps = [] if calls is None else [counted(calls, "call")]
        caps += [] if cost is None else [f"a cost of {plain(exact(cost))}"]
        return f"{' and '.join(caps) or 'no cap'} for each {brief(self.all['period'])}"

    @property
    def spent(self) -> str:
        run = f" in the run {brief(self.data['run'])}" if self.data.get("run") else ""
        return (
            f"{counted(self.before['calls'], 'call')} and a cost of {plain(exact(self.before['cost']))}{run}"
        )

    @property
    def condition(self) -> str:
        return quoted(in_words(self.all["expression"]))

    @property
    def old_condition(self) -> str:
        return quoted(in_words(self.before["expression"]))

    @property
    def rule(self) -> list[Part]:
        """A whole rule, from the fields that it was added or removed with."""
        rule = self.before | self.after
        sign_off = SignOff.of(rule)
        lead = {
            "ask": f"ask {brief(sign_off) if sign_off else 'an approver'} about ",
            "redact": f"hide {brief(hidden_in_words(rule.get('hide', ()), rule.get('fields', ())))} "
            "in the results of ",
        }.get(rule["effect"], f"{brief(rule['effect'])} ")
        scope = {"namespace": "in", "caller": "for", "run_id": "in the run"}
        return [
            lead,
            Name(brief(rule["tool"]), "tool", rule["tool"]) if rule.get("tool") else "every tool",
            *(f" {word} {brief(rule[field])}" for field, word in scope.items() if rule.get(field)),
            " without asking" * (rule["effect"] == "allow"),
            f" when {brief(in_words(rule['test']))}" if rule.get("test") else "",
        ]

    @property
    def topics(self) -> str:
        topics = names(label("topic", each).words for each in self.after["topics"])
        return topics + (f" of the group {brief(group)}" if (group := self.after.get("group")) else "")

    @property
    def changed_count(self) -> str:
        return counted(self.after["changes"], "change")

    @property
    def cancelled(self) -> str:
        count = self.data.get("cancelled")
        return f", which cancelled {counted(count, 'waiting call')}" if count else ""

    @property
    def suggestion(self) -> str:
        return quoted(self.data["suggestion"])
