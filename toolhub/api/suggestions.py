from ninja import Router

from toolhub.api.doors import Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.core.policy.replay import Replay
from toolhub.core.suggestions.suggestion import Kind, State, Suggestion
from toolhub.runtime.suggestions import controls, finding
from toolhub.runtime.suggestions.trying import try_suggestions

router = Router(tags=["suggestions"], auth=needs(Permission.OPERATE))


@router.get("/suggestions", auth=needs(Permission.READ), response=Page[Suggestion])
def list_suggestions(request: Request, kind: Kind | None = None, state: State = "open") -> Page[Suggestion]:
    """Worked out from what is recorded at this moment."""
    found = finding.suggestions(request.hub.database, request.actor, kind)
    return Page(items=[each for each in found if each.state == state])


@router.get("/suggestions/{id}/what-if", auth=needs(Permission.READ), response=Replay)
def what_if_suggestion(request: Request, id: str) -> Replay:
    """Replay the recorded calls as if it were applied. Nothing is run or saved."""
    return try_suggestions(request.hub.database, request.actor, [id])


@router.post("/suggestions/{id}/apply", response=Suggestion)
def apply_suggestion(request: Request, id: str) -> Suggestion:
    """One that has changed or was applied is `already_decided`, and one that has gone is `not_found`."""
    return controls.apply(request.hub.database, request.actor, [id])[0]


@router.post("/suggestions/{id}/undo", response=Suggestion)
def undo_suggestion(request: Request, id: str) -> Suggestion:
    """Put back what applying it changed, unless someone has changed that since."""
    return controls.undo(request.hub.database, request.actor, [id])[0]


@router.post("/suggestions/{id}/dismiss", response=Suggestion)
def dismiss_suggestion(request: Request, id: str) -> Suggestion:
    """Hide it from everyone, until it is restored."""
    return controls.dismiss(request.hub.database, request.actor, [id])[0]


@router.post("/suggestions/{id}/restore", response=Suggestion)
def restore_suggestion(request: Request, id: str) -> Suggestion:
    return controls.restore(request.hub.database, request.actor, [id])[0]
