"""An `allow` rule whose caller fits two kinds of caller waives nothing, since it may be meant for either."""

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Effect, Rule


def ambiguity(rule: Rule, catalog: Catalog, asking: Caller | None = None) -> str:
    """Why the rule waives nothing, and how to mend it. Empty for a rule that is clear."""
    if rule.effect != Effect.ALLOW or not rule.caller:
        return ""
    fitting = {each.kind: each for each in catalog.callers_by_handle.get(rule.caller, ())}
    if asking and rule.caller in asking.handles:
        fitting.setdefault(asking.kind, asking)
    if len(fitting) < 2:
        return ""
    kinds = " and ".join(f"a {kind}" for kind in fitting)
    choices = (
        next((text for text in each.handles[1:] if text != rule.caller), each.id) for each in fitting.values()
    )
    advice = f"Change its caller to {' or '.join(choices)}."
    return f"{rule.caller!r} fits {kinds}, so the rule waives nothing. {advice}"
