"""Who may use which route, over every route in the OpenAPI document."""

import re

import pytest

from toolhub.store.models import ApiKey, Event

ROLES = ["agent", "viewer", "approver", "operator", "admin"]
CALLERS = ["agent", "operator", "admin"]
# The first pattern that matches a route gives the roles that may use it.
ALLOWED = [
    (r"\w+ /(app|hooks)/.*", CALLERS),
    (r"POST /(calls|calls/\{id\}/cancel)|GET /(calls.*|runs.*|tools|rate-limits|budgets.*)", ROLES),
    (r"GET /tools/formats/.*|POST /tools/select", CALLERS),
    (r"POST /calls/.*/(approve|deny|reveal)", ROLES[2:]),
    (r"\w+ /(keys|people|notifications).*", ROLES[4:]),
    (r"\w+ /(sign-on|oauth)", ROLES[4:]),
    (r"GET .*|POST .*/(why|preview|what-if)", ROLES[1:]),
    (r"POST /upstreams/.*/(accept|reconnect)|PATCH /upstreams/.*", ROLES[3:]),
    (r"\w+ /(plugin|upstreams).*", ROLES[4:]),
    (r".*", ROLES[3:]),
]


@pytest.fixture
def routes(api):
    paths = api("agent").get("/api/v1/openapi.json").json()["paths"]
    found = [(method.upper(), path) for path, methods in paths.items() for method in methods]
    assert len(found) > 50
    return found


def ask(client, method, path):
    return client.request(method, re.sub(r"\{.*?\}", "1", path), json={"unknown": "field"})


def test_only_health_answers_without_a_key(api, routes):
    stranger, revoked = api("admin"), api("admin", name="old")
    stranger.headers.pop("Authorization")
    assert api("admin").delete("/api/v1/keys/old").status_code == 200
    assert stranger.get("/healthz").status_code == 200
    for method, path in [*routes, ("GET", "/metrics"), ("GET", "/api/v1/openapi.json"), ("GET", "/api/x")]:
        for client in (stranger, revoked):
            reply = ask(client, method, path)
            assert (reply.status_code, reply.headers["WWW-Authenticate"][:6]) == (401, "Bearer"), path


def test_each_route_takes_the_roles_that_it_should(api, routes):
    clients, wrong = {role: api(role, app="crm") for role in ROLES}, []
    for method, path in routes:
        route = f"{method} {path.removeprefix('/api/v1')}"
        admitted = [role for role, client in clients.items() if ask(client, method, path).status_code != 403]
        if admitted != next(roles for pattern, roles in ALLOWED if re.fullmatch(pattern, route)):
            wrong.append((route, admitted))
    assert not wrong, "\n".join(map(str, wrong))


def test_a_get_changes_nothing(api, routes):
    admin, revision = api("admin"), Event.objects.count()
    assert all(ask(admin, method, path).status_code < 500 for method, path in routes if method == "GET")
    assert Event.objects.count() == revision


def test_a_key_is_shown_once_and_stored_hashed(api):
    admin = api("admin")
    key = admin.post("/api/v1/keys", json={"name": "new", "role": "agent"}).json()["key"]
    assert admin.get("/api/v1/tools", headers={"Authorization": f"Bearer {key}"}).status_code == 200
    stored = [admin.get("/api/v1/keys").text, *ApiKey.objects.values(), *Event.objects.values()]
    assert key not in str(stored)
    assert admin.post("/api/v1/keys", json={"name": "new", "role": "agent"}).status_code == 422


def test_a_key_limited_to_namespaces_cannot_make_a_wider_one(api):
    reply = api("admin", namespaces=["a"]).post("/api/v1/keys", json={"name": "wide", "role": "admin"})
    assert reply.status_code == 403


def test_an_unknown_route_or_method_is_a_problem(api):
    admin = api("admin")
    assert admin.get("/api/v1/nothing").json()["code"] == "not_found"
    reply = admin.delete("/api/v1/breakers")
    assert (reply.status_code, reply.headers["Allow"]) == (405, "GET")
