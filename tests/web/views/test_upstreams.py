import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.upstreams.fakes import spec
from toolhub.core.upstreams.targets import Target
from toolhub.store.models import Upstream
from toolhub.store.queries.upstreams import list_upstreams


def test_an_admin_adds_an_http_server_whose_header_is_never_shown(admin, desk, fake):
    server = fake("work", http=True, token="a-long-token")
    assert "No upstreams yet" in admin.get("/upstreams/").text
    form = {"name": "up", "url": server.url, "headers": "Authorization: Bearer a-long-token\r\n"}

    assert "Name: value" in admin.post("/upstreams/-/add/", form | {"headers": "a-long-token"}).text
    assert admin.post("/upstreams/-/add/", form)["HX-Redirect"] == "/upstreams/up/"
    desk.reconnect()
    shown = admin.get("/upstreams/up/").text + admin.get("/upstreams/").text
    assert "up__work" in shown
    assert "a-long-token" not in shown
    assert admin.get("/upstreams/nobody/").status_code == 404


def test_a_command_cannot_be_added_or_replaced_from_a_page(admin, desk, fake):
    desk.add(fake("work"))
    assert (
        admin.post("/upstreams/-/add/", {"name": "a", "transport": "stdio", "command": "true"}).status_code
        >= 400
    )
    assert "--replace" in admin.post("/upstreams/up/edit/", {"url": fake(http=True).url}).text


def test_a_change_shows_side_by_side_as_text_and_an_operator_accepts_it(visitor, desk, fake):
    server = fake("work")
    desk.add(server)
    server.offer(spec("work", description="<script>go()</script>\u202e"))
    desk.reconnect()
    operator, viewer = visitor("operator"), visitor("viewer")

    page = operator.get("/upstreams/up/").text
    assert "<del>Does a thing.</del>" in page
    assert f"<ins>{html.escape('<script>go()</script>')}<mark" in page
    assert "Accept up__work" not in viewer.get("/upstreams/up/").text
    form = {"reviewed": re.search(r'name="reviewed" value="(.+?)"', page)[1]}
    assert viewer.post("/upstreams/up/accept/", form).status_code == 403
    assert operator.post("/upstreams/up/accept/", form).status_code == 200
    assert desk.held() == {}


def test_more_upstreams_take_no_more_queries(desk):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            list_upstreams()
        return len(captured)

    for number in range(5):
        desk.add(Target(transport="stdio", command=["true"]), f"up{number}", enabled=False)
        assert queries() == 2


def stored(hub):
    return hub.vault.unseal(Upstream.objects.get().sealed)


@pytest.fixture
def resting(desk, fake):
    """An upstream that is off, with a secret in each place that can hold one."""
    url = fake(http=True).url.replace("//", "//me:url-secret@")
    target = Target(url=f"{url}?key=query-secret", headers={"X-Key": "old-secret"})
    desk.add(target, enabled=False)
    return target


def test_retyping_the_url_in_full_or_as_it_is_shown_changes_nothing(hub, admin, resting):
    sealed = Upstream.objects.get().sealed
    for url in (resting.url, resting.address):
        assert admin.post("/upstreams/up/edit/", {"url": url, "warned": ""}).status_code == 200
        assert Upstream.objects.get().sealed == sealed


def test_headers_go_only_when_that_is_asked_for_or_was_warned_of(hub, admin, resting):
    for change in ({"url": f"{resting.url}&other"}, {"headers": "X-Other: value"}):
        reply = admin.post("/upstreams/up/edit/", change | {"warned": ""})
        assert (reply.status_code, "brought back: X-Key." in reply.text) == (409, True)
    assert admin.post("/upstreams/up/edit/", {"headers": "x-key: new", "warned": ""}).status_code == 200
    admin.post("/upstreams/up/edit/", {"drop_headers": "on", "warned": ""})
    assert (stored(hub)["url"], stored(hub)["headers"]) == (resting.url, {})


def test_an_upstream_that_is_off_is_not_said_to_connect(admin, resting):
    assert "up is off, so it was not tried" in admin.post("/upstreams/up/reconnect/").text
    admin.post("/upstreams/up/edit/", {"sse": "on"})
    assert "Saved. up is off, so it was not tried." in admin.get("/upstreams/up/").text


def test_a_save_over_a_new_credential_is_refused_and_shows_no_secret(hub, admin, visitor, resting):
    version = re.search(r'data-set-version="(\w+)"', admin.get("/upstreams/up/").text)[1]
    visitor(name="bea").post("/upstreams/up/edit/", {"headers": "X-Key: their-secret", "version": version})
    reply = admin.post("/upstreams/up/edit/", {"headers": "X-Key: my-secret", "version": version})
    assert (reply.status_code, "bea changed this" in reply.text, resting.address in reply.text) == (
        409,
        True,
        True,
    )
    assert "-secret" not in reply.text + admin.get("/upstreams/up/").text
    assert stored(hub)["headers"] == {"X-Key": "their-secret"}
