"""An `allow` rule whose caller fits two kinds of caller waives nothing, since it may be meant for either."""

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Effect, Rule


def ambiguity(rule: Rule, catalog: Catalog, asking: Caller | None = None) -> str:
    """Why the rule waives nothing, and how to mend it. Empty for a rule that is clear."""
    if rule.effect != Effect.ALLOW or not rule.caller:
        return ""
    fitting = [*catalog.callers_by_handle.get(rule.caller, ())]
    if asking and rule.caller in asking.handles and all(each.kind != asking.kind for each in fitting):
        fitting.append(asking)
    if len(fitting) < 2:
        return ""
    kinds = " and ".join(f"a {each.kind}" for each in fitting)
    choices = " or ".join(_own_handle(each, rule.caller) for each in fitting)
    return f"{rule.caller!r} fits {kinds}, so the rule waives nothing. Change its caller to {choices}."


def _own_handle(caller: Caller, shared: str) -> str:
    return next((text for text in caller.handles[1:] if text != shared), caller.id)
