"""How a view is declared: `@page` for a GET, `@action` for a POST, and `done` for an action's answer."""

import json
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, reswap

from toolhub.core.errors import ForbiddenError, InvalidInputError, ToolhubError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime import opening
from toolhub.store.database import OUTAGES, unavailable
from toolhub.store.queries.people import as_caller, caller_for
from toolhub.web.failures import failure, from_script
from toolhub.web.scopes import Scope, admit

View = Callable[..., HttpResponseBase]


def page(permission: Permission = Permission.READ, *, scoped: Scope = False) -> Callable[[View], View]:
    """A GET view `f(request, hub, actor, **path_arguments)`. The hub's catalog is current.

    Without `scoped`, it is refused to a person who is limited to some namespaces: see `scopes.py`.
    """
    return lambda view: _guarded(view, permission, scoped, require_safe)


def action(permission: Permission, *, scoped: Scope = False) -> Callable[[View], View]:
    """A POST view, with the same arguments. A ToolhubError that it raises is shown to the person."""
    return lambda view: _guarded(view, permission, scoped, require_POST)


def own_page(view: View) -> View:
    """As `@page`, about the actor's own account. A login is enough, so `actor.role` may be None."""
    return _guarded(view, None, True, require_safe)


def own_action(view: View) -> View:
    return _guarded(view, None, True, require_POST)


def done(
    request: HttpRequest,
    message: str = "",
    *,
    go: str = "",
    undo: tuple[str, Mapping[str, str]] | None = None,
    stays: bool = False,
) -> HttpResponse:
    """Say that an action worked: live regions show the rest. `undo` is a path, and what to post there.

    A message that `stays` must be dismissed, since it tells something that the person may not expect.
    """
    offer = undo and {"path": undo[0], "values": undo[1]}
    if go or not from_script(request):
        if message:
            level = messages.WARNING if stays else messages.SUCCESS
            messages.add_message(request, level, message, extra_tags=json.dumps(offer) if offer else "")
        return HttpResponseClientRedirect(go) if from_script(request) else redirect(go or "/")
    return reswap(JsonResponse({"message": message, "undo": offer, "stays": stays}), "none")


def posted_switch(request: HttpRequest) -> bool:
    """What a `{% switch %}` asks for."""
    value = request.POST.get("enabled")
    if value not in ("true", "false"):
        raise InvalidInputError("The field 'enabled' must be true or false.")
    return value == "true"


def hub_address(request: HttpRequest) -> str:
    return settings.TOOLHUB_URL or f"{request.scheme}://{request.get_host()}"


def actor_of(request: HttpRequest) -> Caller | None:
    user = getattr(request, "user", None)
    return caller_for(user) if isinstance(user, User) else None


def _guarded(
    view: View, permission: Permission | None, scoped: Scope, methods: Callable[[View], View]
) -> View:
    checked = methods(view)

    @wraps(view)
    def guard(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            if not isinstance(request.user, User):
                return _ask_for_login(request)
            actor = as_caller(request.user)
            if permission:
                _require(actor, permission)
            _refuse_nul(request)
            hub = opening.open()
            hub.refresh()
            admit(scoped, hub, actor, request.POST.dict() | arguments)
            return checked(request, hub, actor, **arguments)
        except ToolhubError as error:
            return failure(request, error)
        except OUTAGES as error:
            return failure(request, unavailable(error))

    guard.permission = permission  # type: ignore[attr-defined]
    guard.scoped = scoped  # type: ignore[attr-defined]
    guard.method = "POST" if methods is require_POST else "GET"  # type: ignore[attr-defined]
    return never_cache(guard)


def _require(actor: Caller, permission: Permission) -> None:
    if actor.role is None:
        raise ForbiddenError("Your account has no role yet. Ask an admin for one.")
    actor.require(Permission.READ)
    actor.require(permission)


def _ask_for_login(request: HttpRequest) -> HttpResponse:
    if from_script(request):
        return HttpResponse("Your login has ended.", status=401, content_type="text/plain")
    return redirect_to_login(request.get_full_path())


def _refuse_nul(request: HttpRequest) -> None:
    """PostgreSQL cannot compare such text, and no name holds it."""
    if "%00" in request.get_full_path():
        raise InvalidInputError("An address cannot hold a NUL character.")
