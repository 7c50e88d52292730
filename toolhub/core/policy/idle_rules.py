"""Rules that no call can match as things stand, which a person may mistake for guards."""

from datetime import datetime

from toolhub.core.errors import suggestion
from toolhub.core.policy.callers import Caller, CallerKind, kind_of
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Rule


def why_idle(rule: Rule, catalog: Catalog, reader: Caller, now: datetime) -> list[str]:
    """A sentence for each cause. None names what is outside the reader's namespaces."""
    causes = []
    if rule.has_expired(now):
        causes.append("It has expired, so it matches no call.")
    entry = catalog.tools.get(rule.tool)
    home = entry.settings.namespace if entry else ""
    if home and not reader.reaches(home):
        return [*causes, f"{rule.tool} is in none of your namespaces, so it matches no call there."]
    if home and rule.namespace not in ("", home):
        causes.append(f"{rule.tool} is in the namespace {home}, not {rule.namespace}, so it matches no call.")
    # A script chooses its own name, so the hub may never have heard of it.
    if rule.caller and not (":" in rule.caller and kind_of(rule.caller) == CallerKind.SCRIPT):
        causes += _about_the_caller(rule.caller, home or rule.namespace, catalog, reader, now)
    return causes


def _about_the_caller(
    handle: str, namespace: str, catalog: Catalog, reader: Caller, now: datetime
) -> list[str]:
    fitting = catalog.callers_by_handle.get(handle, ())
    active = [caller for caller in fitting if caller.role and not caller.has_expired(now)]
    if not active:
        names = [caller.name for caller in (*catalog.keys.values(), *catalog.people.values()) if caller.role]
        hint = suggestion(handle, set(names) - {handle}) if reader.reaches(None) else ""
        return [
            f"No active key or person is called {handle!r}, so only a script of that name can match.{hint}"
        ]
    if namespace and not any(caller.reaches(namespace) for caller in active):
        return [f"{active[0].name} cannot reach the namespace {namespace}, so it matches no call."]
    return []
