"""Refusing a save over someone else's change. A form carries the version that it was opened on.

def shown(key):
    return {"Role": key.role, "Namespaces": ...}

<input type="hidden" name="version" value="{{ version(shown(key)) }}">

with unless_changed(request, hub, EventTopic.KEY, name, lambda: shown(key_by_id(key_id))):
    keys.change_key(...)
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from toolhub.core.errors import ToolhubError
from toolhub.core.history.kinds import EventTopic
from toolhub.runtime.hub import Hub
from toolhub.store.queries.audit import last_change
from toolhub.web.failures import ShownError

# What a form edits, as a label and the words for each value. None is a thing that does not exist.
Shown = Mapping[str, str] | None


class StaleFormError(ShownError):
    """A page without the script includes `error.template`, with `error.context`."""

    template = "shell/_stale.html"


def version(shown: Shown) -> str:
    return salted_hmac("toolhub.version", json.dumps(shown), algorithm="sha256").hexdigest()[:16]


@contextmanager
def unless_changed(
    request: HttpRequest, hub: Hub, topic: EventTopic, name: str, read: Callable[[], Shown]
) -> Iterator[None]:
    """Check the block's first commit, under its lock. `read` must query the database, and not the catalog.

    `topic` and `name` are those of the thing's events. A request that carries no version is not checked.
    """
    opened_on = request.POST.get("version")

    def check(write: Callable[[], Any]) -> Any:
        theirs = read()
        if not opened_on or opened_on == version(theirs):
            return write()
        change = last_change(topic, name)
        # Making the write shows what it would leave. Raising then rolls it back.
        try:
            result = write()
        except ToolhubError:
            if theirs is not None:
                raise
        else:
            if read() == theirs:
                return result
        who, yours = change.actor if change else "Someone else", read()
        what = "Not deleted" if theirs and not yours else "Not saved"
        raise StaleFormError(
            f"{what}: {who} {'removed' if theirs is None else 'changed'} this after you opened it.",
            change=change,
            rows=_differences(theirs, yours),
            removed=theirs is None,
            version=yours and version(theirs),
        )

    with hub.database.around_next_commit(check):
        yield


def _differences(theirs: Shown, yours: Shown) -> list[tuple[str, str, str]]:
    theirs, yours = theirs or {}, yours or {}
    rows = [(label, theirs.get(label, ""), yours.get(label, "")) for label in {**theirs, **yours}]
    return [row for row in rows if row[1] != row[2]]
