"""The switch of a plugin or an upstream, and its Undo."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.controls import groups
from toolhub.runtime.hub import Hub
from toolhub.web import undoing
from toolhub.web.doors import action, done, posted_switch


def switch_provider(request: HttpRequest, hub: Hub, actor: Caller, kind: str, name: str) -> HttpResponse:
    enabled, provider = posted_switch(request), f"{kind}:{name}"
    step = groups.switch_provider(hub.database, actor, provider, enabled)
    offer = undoing.offer(reverse(f"{kind}-undo", args=[name]), [provider, step])
    return done(request, f"{name} is {'on' if enabled else 'off'}.", undo=offer)


@action(Permission.ADMINISTER)
def undo_switch(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    provider, step = undoing.posted(request)
    if groups.undo_provider_switch(hub.database, actor, provider, step):
        return done(request, f"{name} is back as it was.")
    return done(request, f"Nothing was undone: someone has switched {name} since.", stays=True)
