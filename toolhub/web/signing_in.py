"""What the hub's sign-in to an upstream and a person's own have in common."""

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from toolhub.core.errors import InvalidInputError, UnavailableError
from toolhub.core.http_statuses import http_status
from toolhub.core.policy.callers import Caller
from toolhub.core.upstreams.sign_ins import HUB, Browser
from toolhub.runtime.hub import Hub
from toolhub.runtime.upstreams import sign_ins
from toolhub.web.doors import hub_address


def sign_in_page(
    request: HttpRequest, hub: Hub, actor: Caller, name: str, owner: str, problem: str = "", status: int = 200
) -> HttpResponse:
    context = sign_ins.describe(hub, actor, name, owner) | {"for_the_hub": owner == HUB, "problem": problem}
    response = render(request, "upstreams/sign_in.html", context, status=status)
    # Browsers hold each redirect after a form to this list, and a provider may pass people on to another.
    response._csp_replace = {"form-action": ["'self'", "https:", "http:"]}  # type: ignore[attr-defined]  # noqa: SLF001
    return response


def go_to_provider(request: HttpRequest, hub: Hub, actor: Caller, name: str, owner: str) -> HttpResponse:
    try:
        return HttpResponseRedirect(sign_ins.start(hub, actor, name, owner, browser_of(request)))
    except (InvalidInputError, UnavailableError) as error:
        status = 400 if isinstance(error, InvalidInputError) else http_status(error)
        return sign_in_page(request, hub, actor, name, owner, error.message, status)


def browser_of(request: HttpRequest) -> Browser:
    return Browser(hub_address(request), str(request.session.session_key))


def signed_out(whose: str, name: str, revoked: bool) -> str:
    further = "" if revoked else " The provider did not confirm it, so end the access there too."
    return f"{whose} signed out of {name}.{further}"
