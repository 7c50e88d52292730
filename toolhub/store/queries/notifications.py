"""Destinations, and what waits in the outbox of each."""

from collections import Counter
from datetime import datetime, timedelta
from urllib.parse import quote

from django.db.models import Q, QuerySet

from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.sign_offs import tallies_of
from toolhub.core.text.notices import MOST_LISTED, TOPICS, Notice, Topic
from toolhub.core.tools.breaker import BreakerState
from toolhub.store.models import Call, Destination, Event
from toolhub.store.queries.approval_notices import approval_notice, is_news
from toolhub.store.queries.names import row_named
from toolhub.store.queries.shell import pending_calls

GIVE_UP_AFTER = timedelta(days=1)

_TOPIC_OF: dict[str, Topic] = {
    EventKind.APPROVAL_REQUESTED: "approval",
    EventKind.APPROVAL_CHANGED: "approval",
    EventKind.APPROVAL_SIGNED: "approval",
    EventKind.BREAKER_OPENED: "breaker",
    EventKind.UPSTREAM_NEEDS_REVIEW: "definition",
    EventKind.UPSTREAM_NEEDS_SIGN_IN: "sign_in",
}


def destination_named(name: str) -> Destination:
    return row_named(Destination.objects.all(), "destination", name)


def outbox(row: Destination) -> QuerySet[Event]:
    kinds = [kind for kind, topic in _TOPIC_OF.items() if topic in row.topics]
    # A failed probe opens a breaker again every minute, which is the same outage and no news.
    news = ~Q(kind=EventKind.BREAKER_OPENED) | Q(before={"state": BreakerState.CLOSED.value})
    return Event.objects.filter(news, kind__in=kinds, revision__gt=row.cursor).order_by("revision")


def ready(now: datetime, gathered_since: datetime) -> list[Destination]:
    """Those with something to send, once the rest of its burst has had time to arrive."""
    due = Destination.objects.filter(enabled=True, due_at__lte=now)
    return [row for row in due if row.batch_end or outbox(row).filter(at__lte=gathered_since).exists()]


def in_hand(row: Destination, now: datetime) -> tuple[dict[Topic, int], list[Notice]]:
    """How many notices the claimed message has, and the first of them. A call has one at most."""
    events = outbox(row).filter(revision__lte=row.batch_end, at__gt=now - GIVE_UP_AFTER)
    pending = dict(pending_calls(now).values_list("id", "sign_offs"))
    counts: Counter[Topic] = Counter()
    listed = []
    for event in events.iterator():
        topic = _TOPIC_OF[event.kind]
        if topic == "approval":
            call_id = event.data["call_id"]
            if call_id not in pending or not is_news(event, tallies_of(pending[call_id]), row.group):
                continue
            del pending[call_id]
        counts[topic] += 1
        if counts[topic] <= MOST_LISTED:
            listed.append(event)
    # Approvals go last, so that a flood of them cannot push a breaker off the list.
    listed.sort(key=lambda event: _TOPIC_OF[event.kind] == "approval")
    return {topic: counts[topic] for topic in TOPICS if counts[topic]}, list(
        map(_notice, listed[:MOST_LISTED])
    )


def _notice(event: Event) -> Notice:
    topic, name, data = _TOPIC_OF[event.kind], event.name, event.data
    if topic == "approval":
        return approval_notice(event, Call.objects.get(id=data["call_id"]))
    if topic == "breaker":
        words = f"The breaker of {name} opened", f"Last error: {data['error']}"
        path, facts = f"/breakers/?q={quote(name)}", {"tool": name, "error": data["error"]}
    elif topic == "sign_in":
        who = (
            f"{data['person']} must sign in again"
            if data["person"]
            else "An admin must sign the hub in again"
        )
        words = f"The upstream {name} needs sign-in", f"{who}. {data['reason']}"
        path = f"/upstreams/{quote(name)}/"
        facts = {"upstream": name, "person": data["person"], "reason": data["reason"]}
    else:
        words = f"The upstream {name} has definitions to review", f"To review: {', '.join(data['tools'])}"
        path, facts = f"/upstreams/{quote(name)}/", {"upstream": name, "tools": data["tools"]}
    return Notice(topic, event.revision, event.at, *words, path, facts)
