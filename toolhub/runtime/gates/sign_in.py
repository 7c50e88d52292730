"""The tool's upstream has the sign-in that this call would use: the hub's, or its verified user's own."""

from collections.abc import Iterator

from toolhub.core.errors import SignInRequiredError
from toolhub.core.policy.callers import CallerKind
from toolhub.core.upstreams.sign_ins import HUB, has_ended, sign_in_required
from toolhub.runtime.gates.gate import Finding, Gate
from toolhub.runtime.gates.question import Question
from toolhub.runtime.origin import origin


class SignInGate(Gate):
    name = "sign_in"
    in_what_if = False  # a recorded call stands for its like, whoever is signed in now

    def ask(self, question: Question) -> None:
        upstream, user = question.tool.upstream, question.user
        if (sign_ins := question.catalog.sign_ins.get(upstream)) is None:
            return
        owner = user.id if sign_ins.per_person else HUB
        if owner is None:
            raise SignInRequiredError(
                f"{upstream!r} is used with each person's own sign-in, so a call needs a verified user. "
                + _why_unverified(question)
            )
        if owner not in sign_ins.working:
            cause = has_ended(upstream) if owner in sign_ins.lost else ""
            raise sign_in_required(origin(), upstream, owner, user.name, cause)

    def explain(self, question: Question) -> Iterator[Finding]:
        if (sign_ins := question.catalog.sign_ins.get(question.tool.upstream)) is None:
            return
        if sign_ins.per_person and question.caller.kind == CallerKind.SYSTEM:  # Why? about anyone
            yield Finding("unknown", "It runs only for a verified user who has signed in to its upstream.")
        else:
            yield from super().explain(question)

    def why_passed(self, question: Question) -> str:
        upstream = question.tool.upstream
        who = question.user.name if question.catalog.sign_ins[upstream].per_person else "The hub"
        return f"{who} is signed in to {upstream!r}."


def _why_unverified(question: Question) -> str:
    caller, user = question.caller, question.user
    stated = f"The user {user.name!r} is only the caller's word. " if user.is_stated else ""
    if caller.kind != CallerKind.KEY:
        return f"{stated}A script or a command acts for nobody: call with a key that a person owns."
    if caller.owner_id:  # the call was made, and held, before it got one
        return f"The key {caller.name!r} had no owner when this call was made."
    return f"{stated}The key {caller.name!r} has no owner: call with a key that a person owns."
