"""Telling an approver what came of a decision: their own, or the one that was there first."""

import re
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from django.template.defaultfilters import pluralize, truncatechars

from toolhub.core import limits
from toolhub.core.history.status import RAN, Status
from toolhub.core.policy.apps import app_of
from toolhub.core.policy.sign_offs import lacking
from toolhub.core.text.invisible import spelled_out
from toolhub.store.queries.decisions import Decided, decided, statuses
from toolhub.store.queries.history import Brief
from toolhub.web.arguments.layout import in_a_line

_START_SECONDS = 3.0
_END_SECONDS = 0.25  # enough for a quick tool, and too short to hold up the next card
_POLL_SECONDS = 0.02
_MOST_LINES = 20
_COUNTDOWN = re.compile(r" Try again in \d+ s\.$")


class Choice(StrEnum):
    APPROVE = "approve"
    EDIT = "edit"
    DENY = "deny"


class Words(NamedTuple):
    sentence: str  # about one call
    label: str  # after a count


_WORDS: dict[str, Words] = {
    Status.PENDING: Words("It is still waiting.", "waiting for others"),
    Status.APPROVED: Words("It has not started yet, but is due to run.", "not started yet"),
    Status.RUNNING: Words("It has started.", "running"),
    Status.SUCCEEDED: Words("It ran, and succeeded.", "succeeded"),
    Status.FAILED: Words("It ran, and failed: {error}", "failed"),
    Status.TIMED_OUT: Words("It timed out, and may or may not have taken effect.", "timed out"),
    Status.INTERRUPTED: Words("It was cut off, and may or may not have taken effect.", "cut off"),
    Status.DENIED: Words("It did not run.", "denied"),
    Status.EXPIRED: Words("It expired without running.", "expired"),
    Status.CANCELLED: Words("It was withdrawn, and did not run: {error}", "withdrawn"),
    Status.REFUSED: Words("It was blocked, and did NOT run: {error}", "blocked"),
}


def settled(ids: Collection[str]) -> list[Decided]:
    """The calls, once the gates have had their last word on those that are approved."""
    for status, seconds in ((Status.APPROVED, _START_SECONDS), (Status.RUNNING, _END_SECONDS)):
        deadline = time.monotonic() + seconds
        while status in statuses(ids) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
    return decided(ids)


def went_well(call: Brief) -> bool:
    """After an approval. A call that is still pending waits for the rest of its sign-off."""
    return call.status in (Status.PENDING, Status.RUNNING, Status.SUCCEEDED)


def has_gone_ahead(call: Brief) -> bool:
    return call.status in (Status.APPROVED, Status.RUNNING, *RAN)


def named(call: Brief) -> str:
    """With the start of its arguments, since its card has gone, and others may be of the same tool."""
    detail = spelled_out(truncatechars(call.action or in_a_line(call.arguments), 50))
    return f"{call.tool} ({detail})" if detail else call.tool


def for_an_approver(error: str) -> str:
    """Only the caller can try again. A warning is confirmed word for word, so it must not count down."""
    return spelled_out(_COUNTDOWN.sub("", error))


def result_of(found: Decided) -> str:
    call = found.call
    if call.status == Status.PENDING and (needs := lacking(found.tallies)):
        return f"It still needs {needs}."
    if call.action and call.status == Status.SUCCEEDED:
        return "The tool that asked has gone on."
    if app_of(call.owner) and call.status == Status.APPROVED:
        return f"It runs only if its app asks again within {limits.APPROVED_SECONDS // 60} minutes."
    return _WORDS[call.status].sentence.format(error=for_an_approver(call.error))


def who_was_first(found: Decided) -> str:
    if found.decision is None:
        return "it was no longer waiting"
    edited = ", with other arguments" * (found.is_edited and found.decision.approved)
    return f"it was already {found.decision.in_words(found.signers)}{edited}"


def too_late(choice: Choice, found: Decided) -> str:
    call = named(found.call)
    if choice == Choice.APPROVE:
        start = f"Your approval of {call} did not count"
    elif choice == Choice.EDIT:
        start = f"Your edit of {call} was NOT used"
    elif has_gone_ahead(found.call):
        start = f"Your Deny did NOT stop {call}"
    else:
        start = f"Your Deny of {call} came too late"
    return f"{start}: {who_was_first(found)}. {result_of(found)}"


def summary(
    choice: Choice, asked: int, taken: Sequence[Decided], missed: Sequence[Decided], errors: Mapping[str, str]
) -> list[str]:
    """A heading, then a line for each call that did not end as the person chose. The gravest come first."""
    count = f"{len(taken):,}" if len(taken) == asked else f"{len(taken):,} of {asked:,}"
    heading = f"{'Denied' if choice == Choice.DENY else 'Approved'} {count} call{pluralize(asked)}"
    lines = [
        f"{named(each.call)}: {errors[each.call.id]}"
        if each.call.status == Status.PENDING
        else too_late(choice, each)
        for each in sorted(missed, key=lambda it: not has_gone_ahead(it.call))
    ]
    if choice != Choice.DENY and taken:
        labels = Counter(_WORDS[each.call.status].label for each in taken)
        heading += ": " + ", ".join(f"{number:,} {label}" for label, number in labels.items())
        lines += [f"{named(each.call)}: {result_of(each)}" for each in taken if not went_well(each.call)]
    if gone := asked - len(taken) - len(missed):
        lines.append(f"{gone:,} could not be found.")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"The Calls page has the other {len(lines) - _MOST_LINES:,}."]
    return [f"{heading}.", *lines]
