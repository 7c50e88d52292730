"""Which events of a waiting call are news, to whom, and in what words."""

from collections.abc import Iterable

from toolhub.core.history.kinds import EventKind, EventTopic, kinds_about
from toolhub.core.policy.sign_offs import Tally, lacking, tallies_of
from toolhub.core.text.notices import Notice
from toolhub.core.values.jsonvalues import compact, shorten
from toolhub.store.models import Call, Event

_LARGEST_ARGUMENTS = 4096
_LONGEST_INPUT = 200
_LONGEST_USER = 60
_CAUSES = {"requested": "", "edited": "An approver edited it.", "changed": "Its sign-off has changed."}


def is_news(event: Event, tallies_now: Iterable[Tally], group: str | None) -> bool:
    """Of a call that is still pending. A group hears only what is asked of it, and is still to be given."""
    if group and not _waits_for(group, tallies_now):
        return False
    asked = [each for each in tallies_of(event.data.get("sign_offs")) if each.missing]
    if _cause(event) == "changed":  # an approval that only brings the end nearer is no news
        before = {each.sign_off: each.missing for each in _tallies_before(event)}
        asked = [each for each in asked if each.missing > before.get(each.sign_off, 0)]
    return _waits_for(group, asked) if group else bool(asked) or _cause(event) == "requested"


def _waits_for(group: str, tallies: Iterable[Tally]) -> bool:
    return any(each.missing and group in each.sign_off.approvers for each in tallies)


def _cause(event: Event) -> str:
    if event.kind == EventKind.APPROVAL_REQUESTED:
        return "requested"
    return "edited" if event.data.get("edited") else "changed"


def _tallies_before(event: Event) -> list[Tally]:
    kinds, call_id = kinds_about(EventTopic.APPROVAL), event.data["call_id"]
    earlier = Event.objects.filter(name=event.name, kind__in=kinds, revision__lt=event.revision)
    for data in earlier.order_by("-revision").values_list("data", flat=True).iterator(100):
        if data["call_id"] == call_id:
            return tallies_of(data.get("sign_offs"))
    return []


def approval_notice(event: Event, call: Call) -> Notice:
    """The call as it is now. Its arguments and its input are stored masked."""
    assert call.expires_at
    asked = shorten(str((call.context or {}).get("input", "")), _LONGEST_INPUT)
    facts = {
        "call_id": call.id,
        "tool": call.tool,
        "caller": call.caller,
        "caller_id": call.caller_id,
        "caller_kind": call.caller_kind,
        "user": call.user,
        "user_verified": call.user_verified,
        "input": asked or None,
        "reason": call.hold_reason,
        "sign_offs": call.sign_offs or [],
        "cause": _cause(event),
        "expires_at": call.expires_at.isoformat(),
        "arguments": call.arguments if len(compact(call.arguments)) <= _LARGEST_ARGUMENTS else None,
    }
    needs = lacking(call.tallies)
    sentences = [
        f"Called by {call.caller}{_for_whom(call)}, expires at {call.expires_at:%H:%M} UTC.",
        _CAUSES[_cause(event)],
        needs and f"It needs {needs}.",
        call.hold_reason,
    ]
    words = f"{call.tool} waits for approval", " ".join(filter(None, sentences))
    quote = asked and f"The user asked, says the caller: {asked}"
    return Notice("approval", event.revision, event.at, *words, f"/calls/{call.id}/", facts, quote)


def _for_whom(call: Call) -> str:
    """The mark goes first, where no name can push it out or pass for it."""
    mark = "verified" if call.user_verified else "stated"
    return f" for the {mark} user {shorten(call.user, _LONGEST_USER)}" if call.user else ""
