"""What the hub's sign-in to an upstream and a person's own have in common."""

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse

from toolhub.core.errors import InvalidInputError, ToolhubError, UnavailableError
from toolhub.core.policy.callers import Caller
from toolhub.core.upstreams.sign_ins import HUB, Browser, unless_revoked
from toolhub.runtime.hub import Hub
from toolhub.runtime.upstreams import sign_ins
from toolhub.web.doors import done, hub_address


def sign_in_page(
    request: HttpRequest, hub: Hub, actor: Caller, name: str, owner: str, problem: ToolhubError | None = None
) -> HttpResponse:
    context = sign_ins.describe(hub, actor, name, owner) | {"for_the_hub": owner == HUB, "problem": problem}
    status = 200 if problem is None else 503 if isinstance(problem, UnavailableError) else 400
    response = render(request, "upstreams/sign_in.html", context, status=status)
    # Browsers hold each redirect after a form to this list, and a provider may pass people on to another.
    response._csp_replace = {"form-action": ["'self'", "https:", "http:"]}  # type: ignore[attr-defined]  # noqa: SLF001
    return response


def go_to_provider(request: HttpRequest, hub: Hub, actor: Caller, name: str, owner: str) -> HttpResponse:
    try:
        return HttpResponseRedirect(sign_ins.start(hub, actor, name, owner, _browser_of(request)))
    except (InvalidInputError, UnavailableError) as error:
        return sign_in_page(request, hub, actor, name, owner, error)


def come_back(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name, owner = sign_ins.unfinished(hub, actor, request.GET.get("state", ""))
    browser = _browser_of(request)
    address = f"{browser.hub_address}{request.path}?{request.META.get('QUERY_STRING', '')}"
    try:
        is_new = sign_ins.finish(hub, actor, name, owner, address, browser)
    except (InvalidInputError, UnavailableError) as error:
        return sign_in_page(request, hub, actor, name, owner, error)
    page = reverse("upstream", args=[name]) if owner == HUB else reverse("account")
    if not is_new:
        return done(request, "That sign-in was finished already, so nothing has changed.", go=page)
    if owner == HUB:
        return done(request, f"The hub is signed in to {name}.", go=page)
    return done(request, f"You are signed in to {name}. Your agent can try again now.", go=page)


def _browser_of(request: HttpRequest) -> Browser:
    return Browser(hub_address(request), str(request.session.session_key))


def signed_out(whose: str, name: str, revoked: bool) -> str:
    return f"{whose} signed out of {name}.{unless_revoked(revoked)}"
