"""An `allow` rule whose caller fits two kinds of caller waives nothing, since it may be meant for either."""

from toolhub.core.policy.callers import Caller, CallerKind
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Effect, Rule


def ambiguity(rule: Rule, catalog: Catalog, asking: Caller | None = None) -> str:
    """Why the rule waives nothing, and how to mend it. Empty for a rule that is clear."""
    if rule.effect != Effect.ALLOW or not rule.caller:
        return ""
    name = rule.caller
    kinds = catalog.kinds_named(name) | ({asking.kind} if asking and asking.name == name else set())
    if len(kinds) < 2:
        return ""
    fitting = [kind for kind in CallerKind if kind in kinds]
    ids = {key.name: key.id for key in catalog.keys.values()} if name.isdigit() else {}
    choices = [ids[name] if kind == CallerKind.KEY and name in ids else f"{kind}:{name}" for kind in fitting]
    return (
        f"{name!r} is the name of {' and '.join(f'a {kind}' for kind in fitting)}, so the rule waives "
        f"nothing. Change its caller to {' or '.join(choices)}."
    )
