"""The rule that the editor opens on when it is new: from its address, from a call, or from an example."""

from django.http import QueryDict

from toolhub.core.policy.callers import Caller, CallerKind
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Effect
from toolhub.core.secrets.masking import mask
from toolhub.core.sentences.examples import like
from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.sentence import Clause
from toolhub.core.sentences.subjects import Subject, argument
from toolhub.core.sentences.writing import as_cel, clause_as_cel
from toolhub.runtime.controls.allowances import spans_for
from toolhub.runtime.hub import Hub
from toolhub.store.models import Call, Rule
from toolhub.store.queries.calls import readable_call
from toolhub.web.views.rules.listing import TEXTS

EXAMPLES = {
    "an amount over 100": clause_as_cel(Clause(argument("amount"), Operator.ABOVE, (100,))),
    "a .env file": clause_as_cel(Clause(Subject("texts"), Operator.ENDS, (".env",))),
    "only git status or diff": 'commands(args.command).all(c, c[0] == "git" && c[1] in ["status", "diff"])',
    "a path outside a folder": clause_as_cel(Clause(argument("path"), Operator.OUTSIDE, ("/srv/shared",))),
    "a user outside a group": clause_as_cel(Clause(Subject("groups"), Operator.NOT_INCLUDE, ("support",))),
    "a key's attribute": clause_as_cel(
        Clause(Subject("custom", ("team",)), Operator.IS_NOT, ("finance",), or_missing=True)
    ),
}


def new_rule(hub: Hub, actor: Caller, query: QueryDict) -> Rule:
    if call_id := query.get("call"):
        return _from_call(hub, readable_call(actor, call_id))
    texts = {name: query.get(name, "") for name in TEXTS}
    return Rule(**texts | {"effect": texts["effect"] if texts["effect"] in list(Effect) else Effect.ASK})


def _from_call(hub: Hub, call: Call) -> Rule:
    """It allows where that would have let the call run, and otherwise asks."""
    allows = bool(spans_for(hub.database, call))
    arguments = call.arguments if isinstance(call.arguments, dict) and not call.action else {}
    if entry := hub.catalog.tools.get(call.tool):  # a name may have been marked secret since the call
        arguments = mask(arguments, entry.settings.sensitive, None, entry.settings.not_sensitive)
    return Rule(
        effect=Effect.ALLOW if allows else Effect.ASK,
        tool=call.tool,
        caller=_handle(hub.catalog, call),
        test=as_cel(like(arguments, call.user or "", as_a_limit=allows)),
    )


def _handle(catalog: Catalog, call: Call) -> str:
    """The bare name, where it can mean nobody else."""
    caller = catalog.caller(call.caller_id, call.caller)
    is_alone = len(catalog.callers_by_handle.get(caller.name, ())) == 1
    return caller.name if is_alone and caller.kind != CallerKind.SCRIPT else caller.qualified_name
