"""An `allow` rule whose caller fits two kinds of caller waives nothing, since it may be meant for either."""

from toolhub.core.policy.callers import Caller, CallerKind
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Effect, Rule

_ENDED = {CallerKind.KEY: "a revoked key", CallerKind.PERSON: "a suspended or removed person"}


def ambiguity(rule: Rule, catalog: Catalog, asking: Caller | None = None) -> str:
    """Why the rule waives nothing, and how to mend it. Empty for a rule that is clear."""
    if rule.effect != Effect.ALLOW or not rule.caller:
        return ""
    # A key and the one that replaced it count as one, as do a script and its unnamed agents.
    fitting = {(each.kind, each.name): each for each in catalog.callers_by_handle.get(rule.caller, ())}
    if asking and rule.caller in asking.handles:
        fitting[asking.kind, asking.name] = asking
    if len(fitting) < 2:
        return ""
    callers = [fitting[each] for each in sorted(fitting)]
    kinds = " and ".join(_described(each) for each in callers)
    choices = " or ".join(_own_handle(each, rule.caller) for each in callers)
    return f"{rule.caller!r} fits {kinds}, so the rule waives nothing. Change its caller to {choices}."


def _described(caller: Caller) -> str:
    has_ended = caller.is_remote and caller.role is None and not caller.owner_note
    return _ENDED[caller.kind] if has_ended else f"a {caller.kind}"


def _own_handle(caller: Caller, shared: str) -> str:
    return caller.id if caller.qualified_name == shared else caller.qualified_name
