"""Every route against every role. Routes come from the URLconf, so a new one is covered at once."""

import re

import pytest
from django.test import Client
from django.urls import resolve

from tests.support.pages import routes
from toolhub import Tool
from toolhub.store.models import Revision

ROLES = ["agent", "viewer", "approver", "operator", "admin"]
OPEN_TO_ALL = {"/login/", "/login/oidc/", "/login/oidc/callback/", "/logout/", "/setup/<str:token>/"}
OPEN_TO_ALL |= {"/welcome/<str:token>/", "/password/"}  # a link or a login is enough, with any role
OPEN_TO_ALL |= {
    route for route, _ in routes() if route.startswith(("/oauth/", "/.well-known/"))
}  # views/oauth
OPEN_TO_ALL |= {"/client-metadata.json"}  # providers fetch it
OWN = r"/account/"  # a login is enough, with any role or none
# The least role for each method and route; the first pattern that matches counts.
LEAST_ROLE = {
    r"POST /(sign-on|keys/oauth)/.*": "admin",
    r"POST /keys/.*/switch/": "operator",  # of an agent's key: tests/api/test_key_switch.py has the others
    r"\w+ /(keys|people|notifications)/.*": "admin",
    r"POST /upstreams/.*/(accept|auto-accept|reconnect)/": "operator",
    r"POST /(plugins|upstreams)/.*|GET /upstreams/.*/sign-in/": "admin",
    r"POST /approvals/.*/allow/": "operator",
    r"POST /approvals/.*|GET /approvals/.*/edit/": "approver",
    r"POST /rules/(.*/what-if|sentence)/": "viewer",  # they only read
    r"POST /suggestions/what-if/": "viewer",
    r"POST .*|GET /(states/import|tools/-review)/": "operator",
    r"GET .*": "viewer",
}
GUARDED = [(route, view) for route, view in routes() if route not in OPEN_TO_ALL]


def address(route, client=None):
    if client and hasattr(client, "user"):  # a link to sign in is for one person
        route = route.replace("<int:person>", str(client.user.pk))
    return re.sub(r"<[^>]+>", "work", re.sub(r"<int:\w+>", "1", route.replace("<format>", "csv")))


def ask(client, route, view, **options):
    return getattr(client, view.method.lower())(address(route, client), **options)


def may(role, route, view):
    if re.match(OWN, route):
        return True
    request = f"{view.method} {route}"
    least = next(least for pattern, least in LEAST_ROLE.items() if re.fullmatch(pattern, request))
    return role in ROLES and ROLES.index(role) >= ROLES.index(least)


@pytest.fixture(autouse=True)
def work(hub):
    hub.provide("plugin:work", [Tool("work", "", None, dict)])


def test_nothing_but_login_and_set_up_answers_a_stranger(client):
    for route, view in GUARDED:
        assert ask(client, route, view).url.startswith("/login/?next="), route
        assert ask(client, route, view, headers={"HX-Request": "true"}).status_code == 401, route
    assert "login" in client.get("/admin/").url


@pytest.mark.parametrize("role", [*ROLES, "no role"])
def test_each_role_reaches_its_routes_and_no_others(visitor, role):
    client = visitor(role if role in ROLES else "admin")
    if role not in ROLES:
        client.user.person.delete()
    for route, view in GUARDED:
        before = Revision.objects.get().current
        status = ask(client, route, view).status_code
        assert status in ((200, 302, 400, 404, 409) if may(role, route, view) else (403,)), route
        if status == 403 or view.method == "GET" or role == "viewer":
            assert Revision.objects.get().current == before, route


def test_an_action_takes_neither_a_get_nor_a_post_without_the_pages_token(visitor):
    admin, forger = visitor("admin"), Client(enforce_csrf_checks=True)
    forger.cookies = admin.cookies
    before = Revision.objects.get().current
    for route, view in GUARDED:
        if view.method == "POST":
            assert admin.get(address(route)).status_code == 405, route
            assert forger.post(address(route)).status_code == 403, route
    assert Revision.objects.get().current == before


@pytest.mark.parametrize("role", ["viewer", "approver", "operator"])
def test_no_page_offers_a_control_or_a_link_that_the_role_cannot_use(visitor, role):
    client, offered = visitor(role), set()
    for route, view in GUARDED:
        if view.method == "GET" and not (reply := ask(client, route, view)).streaming:
            offered |= set(re.findall(r'(?:hx-post|hx-get|action|href)="(/[^"?#]*)', reply.text))
    views = dict(routes())
    used = {"/" + resolve(path).route for path in offered if not path.startswith(("/static/", "/admin/"))}
    assert len(used) > 10
    assert [route for route in used - OPEN_TO_ALL if not may(role, route, views[route])] == []
