"""Adding the entries of a client's file. Each stands alone: one that cannot be used is skipped."""

from collections.abc import Callable, Iterable

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller
from toolhub.core.tools.access import Ask
from toolhub.core.upstreams.client_files import Entry
from toolhub.runtime.hub import Hub
from toolhub.runtime.upstreams import controls as upstreams
from toolhub.runtime.upstreams import warnings


def import_entries(
    hub: Hub,
    actor: Caller,
    entries: Iterable[Entry],
    warn: Callable[[str, list[str]], None],
    *,
    dry_run: bool,
    ask: Ask | None = None,
) -> tuple[dict[str, Entry], list[dict[str, str]]]:
    """Each added entry by its name, and the name and reason of each skipped one."""
    known = {each["name"] for each in upstreams.list_upstreams(hub, actor)}
    added: dict[str, Entry] = {}
    skipped = []
    for entry in entries:
        try:
            if entry.target is None:
                raise InvalidInputError(entry.reason)
            if entry.name in known or entry.name in added:
                raise InvalidInputError("An upstream has that name already.")
            upstreams.refuse_loop(hub, entry.target)
            warn(entry.name, warnings.about_adding(hub.database, entry.name, entry.record))
            if not dry_run:
                upstreams.add_upstream(
                    hub,
                    actor,
                    entry.name,
                    entry.target,
                    enabled=entry.enabled,
                    imported=entry.record,
                    ask=ask,
                )
            added[entry.name] = entry
        except InvalidInputError as error:
            skipped.append({"name": entry.name, "reason": error.message})
    return added, skipped
