"""What an upstream's namespace asks for, and what becomes of operators' settings when a tool changes."""

import pytest

from tests.support.pages import text_of, warning
from tests.support.upstreams.fakes import spec
from toolhub.runtime.controls.groups import change_namespace
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.upstreams import controls as upstreams
from toolhub.runtime.upstreams.warnings import about_adding

READS, WRITES, DESTROYS = {"readOnlyHint": True}, {"readOnlyHint": False}, {"destructiveHint": True}


def presets(desk):
    return {name: tool["preset"] for name, tool in desk.tools().items()}


def test_the_page_proposes_writes_which_loosens_nothing(hub, admin, desk, fake):
    server = fake(spec("look", annotations=READS), "commit", http=True)
    assert 'name="ask" value="writes" checked' in admin.get("/upstreams/").text
    form = {"name": "up", "url": server.url, "ask": "writes"}
    admin.post("/upstreams/-/add/", form)
    desk.reconnect()
    assert presets(desk) == {"look": "free", "commit": "ask"}
    assert "1 tool does not say" in text_of(admin.get("/upstreams/up/"), "unknown-access")

    change_namespace(hub.database, desk.admin, "up", ask="everything")
    admin.post("/upstreams/up/remove/")
    assert "This ends that" in warning(
        admin.post("/upstreams/-/add/", form | {"ask": "nothing", "warned": ""})
    )
    admin.post("/upstreams/-/add/", form)
    assert (
        admin.post("/upstreams/-/add/", form | {"ask": "nothing"}).status_code == 400
    )  # it is there already
    assert hub.catalog.asks == {"up": "everything"}


def test_the_command_says_how_many_tools_run_unasked(hub, cli, desk, fake):
    server = fake(spec("look", annotations=READS), "commit", spec("drop", annotations=DESTROYS), http=True)
    printed = cli("upstream", "add", "up", "--url", server.url).stdout
    assert "2 tools will run unasked, and 1 of them may write." in printed
    assert "--ask writes" in printed
    assert hub.catalog.asks == {}
    printed = cli("upstream", "add", "other", "--url", server.url, "--ask", "writes").stdout
    assert "1 tool will run unasked (only reads). Its namespace asks for writes." in printed


@pytest.mark.parametrize("unread", [False, True])
def test_a_changed_tool_is_no_more_free_than_was_meant(hub, desk, fake, unread):
    free, read = {"requires_approval": False}, {"access": "read"}
    cases = {  # what an operator has set, and what then changes
        "read_writes": (read, {"annotations": WRITES}),
        "free_destroys": (free, {"annotations": DESTROYS}),
        "read_reworded": (read, {"description": "Does more."}),
        "free_reworded": (free, {"description": "Does more."}),
        "write_reads": ({"access": "write"}, {"annotations": READS}),
    }
    server = fake(*cases, http=True)
    desk.add(server, ask="writes", auto_accept=unread)
    change_tools(hub.database, desk.admin, {f"up__{name}": own for name, (own, _) in cases.items()})
    server.offer(*(spec(name, **change) for name, (_, change) in cases.items()))
    desk.reconnect()
    wanted = dict.fromkeys(cases, "ask") | {
        "free_reworded": "free",
        "read_reworded": "ask" if unread else "free",
    }
    if not unread:
        assert {name: tool["once_accepted"]["preset"] for name, tool in desk.tools().items()} == wanted
        desk.accept()
    assert presets(desk) == wanted
    assert {
        name: "ask" if hub.tools.get(f"up__{name}").requires_approval else "free" for name in cases
    } == wanted

    upstreams.remove_upstream(hub, desk.admin, "up")
    assert any("count as only reading" in each for each in about_adding(hub.database, "up")) != unread
