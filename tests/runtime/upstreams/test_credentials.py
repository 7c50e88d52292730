import pytest

from toolhub import InvalidInputError
from toolhub.core.upstreams.targets import Target, checked_target
from toolhub.runtime.controls import keys
from toolhub.runtime.upstreams import controls as upstreams
from toolhub.store import models

SECRET = "s3cr3t-value-0123456789"


def everything_stored(hub):
    tables = (models.Upstream, models.UpstreamTool, models.Event, models.Call, models.Tool)
    rows = hub.read(lambda: [list(table.objects.values()) for table in tables])
    return repr(rows) + repr(hub.tools.get_state())


def test_no_credential_is_stored_in_the_clear_even_when_the_upstream_repeats_it(desk, fake, monkeypatch):
    monkeypatch.setenv("HUB_ONLY", "not for children")
    remote, child, dying = (
        fake("work", http=True, token=SECRET),
        fake("work"),
        fake(dies_saying=f"Bad {SECRET}"),
    )
    desk.add(remote, "remote")
    desk.add(
        Target(transport="stdio", command=child.command, env={"API_TOKEN": SECRET, "MODE": "production"})
    )
    failed = desk.add(Target(transport="stdio", command=[*dying.command, SECRET]), "dying")

    desk.call("remote__work")
    told = desk.call("up__work", do="tell")["content"][0]["text"]
    assert '"API_TOKEN": "[hidden]"' in told
    assert '"MODE": "production"' in told
    assert "HUB_ONLY" not in told
    assert "Bad [hidden]" in failed["last_error"]
    assert SECRET not in everything_stored(desk.hub)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (f"https://me:{SECRET}@example.com:8443/mcp?key={SECRET}", "https://example.com:8443/mcp?…"),
        (f"https://example.com/s/{SECRET}/mcp", "https://example.com/s/…/mcp"),
        ("npx -y @scope/server@1.2 / --key hunter2", "npx -y @scope/server@1.2 / --key …"),
        ("uvx server --token=hunter2 postgres://me:pw@db/x -phunter2", "uvx server --token=… … …"),
        (f"server {SECRET}", "server …"),
    ],
)
def test_an_address_leaves_out_what_may_be_secret(given, shown):
    target = (
        Target(url=given) if given.startswith("https") else Target(transport="stdio", command=given.split())
    )
    assert target.address == shown


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"url": f"ftp://example.com/{SECRET}"}, "http:// or https://"),
        ({"url": "http://example.com:port/"}, "http:// or https://"),
        ({"url": "http://example.com", "headers": {"A": f"{SECRET}\nB: c"}}, "one line for A"),
        ({"url": "http://example.com", "headers": {f"Bearer {SECRET}": ""}}, "name that HTTP does not allow"),
        ({"url": "http://example.com", "env": {"A": SECRET}}, "takes no command, environment"),
        ({"transport": "stdio", "command": ["a\0"]}, "NUL"),
        ({}, "needs a URL or a command"),
    ],
)
def test_a_bad_target_is_refused_without_quoting_it(values, cause):
    with pytest.raises(InvalidInputError, match=cause) as refusal:
        checked_target(**values)
    assert SECRET not in refusal.value.message


def test_headers_can_be_rotated_but_never_follow_a_new_url(desk, fake):
    server, other = fake("work", http=True, token="old-token"), fake("work", http=True, token="new-token")
    desk.add(server)
    server.token = "new-token"
    upstreams.change_address(desk.hub, desk.admin, "up", None, {"Authorization": "Bearer new-token"}, None)
    assert not desk.call("up__work")["isError"]

    upstreams.change_address(desk.hub, desk.admin, "up", other.url, None, None)
    moved = desk.reconnect()
    assert (moved["credential_names"], "HTTP 401" in moved["last_error"]) == ([], True)


def test_a_hub_is_not_its_own_upstream(desk):
    _, key = keys.create_key(desk.hub.database, desk.admin, {"name": "cursor", "role": "agent"})
    with pytest.raises(InvalidInputError, match="its own upstream"):
        desk.add(Target(transport="stdio", command=["true"], env={"TOOLHUB_KEY": key}))
