"""Real hubs call real upstreams, which check each token with a real provider."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.oauth.people import forgive_visits, log_in_by_password
from tests.support.buttons import button
from tests.support.mcp_clients import REVISIONS
from tests.support.servers import PASSWORD
from tests.support.upstreams.protected import Provider, protected_upstream, whoami
from tests.support.visitors import Visitor
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

SHORT_SECONDS = 2  # the provider counts in whole seconds, so a token lasts for at least one


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def add_upstream(server, provider, start_server):
    def add_upstream(name, auth, revision="2026-07-28"):
        notes = start_server.enter_context(protected_upstream(provider, revision))
        server.admin.post(
            "/api/v1/upstreams", json={"name": name, "url": notes.url, "auth": auth}
        ).raise_for_status()
        start_server.callback(server.admin.delete, f"/api/v1/upstreams/{name}")
        return notes

    return add_upstream


def link_for(client, upstream):
    return client.post(f"/api/v1/upstreams/{upstream}/sign-in").raise_for_status().json()["url"]


def await_tools(server, upstream):
    wait_until(lambda: server.admin.get(f"/api/v1/tools/{upstream}__whoami").is_success)


@pytest.mark.parametrize("revision", REVISIONS.values())
def test_an_upstream_sees_each_persons_own_token_and_nothing_of_the_hubs(
    open_page, server, admin, provider, add_upstream, revision
):
    name, ann_login, bob_login = (f"{word}{revision[:4]}" for word in ("notes", "ann", "bob"))
    notes = add_upstream(name, "oauth-per-person", revision)
    ann = server.client(owner="admin-person")
    admin.sign_in(link_for(ann, name), ann_login)
    await_tools(server, name)

    # Bob has no key. His client is connected by OAuth, and its refusal gives him the link.
    with Visitor(server.url) as visitor:
        bob = server.client_for(visitor.log_in("viewer-person", PASSWORD).grant(visitor.register()))
    refusal, code = whoami(bob, name, "early")
    assert code == "sign_in_required"
    link = re.search(r"http://\S+", refusal)[0]
    admin.open(link)
    assert admin.page.status_code == 403, "The link is for Bob alone."
    page = open_page(server, link, role=None)
    log_in_by_password(page, "viewer-person")
    button(page, "Sign in").click()
    page.get_by_label("Notes login").fill(bob_login)
    button(page, "Continue").click()
    expect(page.locator("body")).to_contain_text(f"You are signed in to {name}")
    forgive_visits(page)

    turns = [
        (client, login, f"{login}-{n}")
        for n in range(5)
        for client, login in ((ann, ann_login), (bob, bob_login))
    ]
    with ThreadPoolExecutor(len(turns)) as agents:
        answers = list(agents.map(lambda turn: whoami(turn[0], name, turn[2]), turns))
    assert answers == [(f"{login} {mark}", None) for _, login, mark in turns]
    tokens = {login: provider.issued_to(login)[-1]["access_token"] for login in (ann_login, bob_login)}
    for _, login, mark in turns:
        (call,) = notes.calls(mark)
        assert (call.token, call.headers["MCP-Protocol-Version"]) == (tokens[login], revision)

    # To name a person who has signed in is not to be them.
    nobody = server.client()
    nobody.headers["Toolhub-User"] = "admin-person"
    assert whoami(nobody, name, "stated")[1] == "sign_in_required"
    assert notes.calls("early") == notes.calls("stated") == []

    assert {each.token for each in notes.received} == {"", *tokens.values()}
    sent = repr(notes.received)
    assert [client.key for client in (ann, bob, nobody, server.admin) if client.key in sent] == []
    paths = (f"/api/v1/upstreams/{name}", "/api/v1/exports/audit.jsonl", "/api/v1/exports/calls.jsonl")
    shown = (
        server.output
        + page.content()
        + "".join(server.admin.get(path).raise_for_status().text for path in paths)
    )
    issued = [
        each[kind] for each in provider.control()["issued"] for kind in ("access_token", "refresh_token")
    ]
    assert [token for token in issued if token in shown] == []


def call_at_once(provider, agents, mark, all_need_a_refresh):
    """The provider holds refreshes until every call needs one, so none can find another's new token."""
    before = provider.control()["refreshes"]
    with ThreadPoolExecutor() as threads:
        calls = [threads.submit(whoami, agent, "race", mark) for agent in agents]
        try:
            wait_until(all_need_a_refresh)
            # Nothing shows that a request will never come, so a second refresh is given the time to.
            deadline = time.monotonic() + 0.5
            wait_until(lambda: provider.control()["refreshes"] > before + 1 or time.monotonic() > deadline)
            assert not any(call.done() for call in calls)
        finally:
            provider.control(holding=False)
        return [call.result() for call in calls]


@pytest.mark.parametrize("auth", ["oauth", "oauth-per-person"])
def test_a_rotating_refresh_token_survives_two_workers_at_once_and_a_restart(
    server, admin, provider, add_upstream, start_server, auth
):
    notes = add_upstream("race", auth)
    workers = [server, start_server(beside=server)]
    admin.sign_in(link_for(server.admin, "race"), auth)
    await_tools(workers[1], "race")
    key = server.client(owner="admin-person").key
    agents = [worker.client_for(key) for worker in workers]
    refused_before = provider.control()["refused"]

    def newest(kind="access_token"):
        return provider.issued_to(auth)[-1][kind]

    def refuse_newest(**changes):
        provider.control(forget=[newest()], **changes)

    def statuses(mark):
        return [call.status for call in notes.calls(mark)]

    def race(mark, all_need_a_refresh):
        count = len(provider.issued_to(auth))
        assert call_at_once(provider, agents, mark, all_need_a_refresh) == [(f"{auth} {mark}", None)] * 2
        assert (len(provider.issued_to(auth)), provider.control()["refused"]) == (count + 1, refused_before)

    # The upstream refuses the token that both workers have.
    assert [whoami(agent, "race", "first") for agent in agents] == [(f"{auth} first", None)] * 2
    refuse_newest(holding=True)
    race("refused", lambda: statuses("refused") == [401, 401])

    # The token that both have runs out, and neither sends it again.
    refuse_newest(lifetime=SHORT_SECONDS)
    assert [whoami(agent, "race", "short") for agent in agents] == [(f"{auth} short", None)] * 2
    provider.control(holding=True, lifetime=600)
    time.sleep(SHORT_SECONDS)
    assert not provider.introspect(newest())["active"]
    race("ran-out", lambda: len(server.admin.get("/api/v1/calls?status=running").json()["items"]) == 2)
    assert statuses("ran-out") == [200, 200]

    # Only the database has the refresh token that still works.
    for worker in workers:
        worker.kill()
    refuse_newest()
    spent = newest("refresh_token")
    server.start()
    assert whoami(agents[0], "race", "restarted") == (f"{auth} restarted", None)
    assert (newest("refresh_token") != spent, provider.control()["refused"]) == (True, refused_before)

    # This is what a second refresh with one token would have done.
    again = {"grant_type": "refresh_token", "refresh_token": spent, "client_id": newest("client_id")}
    assert provider.http.post("/token", data=again).json()["error"] == "invalid_grant"
    assert whoami(agents[0], "race", "ended")[1] == "sign_in_required"
