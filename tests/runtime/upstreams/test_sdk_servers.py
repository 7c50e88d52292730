import sys
import threading

import anyio
import pytest
from mcp.server.mcpserver import Context

from tests.support.servers import free_port
from tests.support.upstreams import sdk_server
from tests.support.upstreams.serving import serving
from tests.support.waiting import wait_until
from toolhub import ToolFailedError, ToolhubError
from toolhub.core.upstreams.targets import Target
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.upstreams import link


@pytest.fixture(autouse=True)
def no_polling(monkeypatch):
    monkeypatch.setattr(link, "CHECK_SECONDS", 600)


def works_and_announces_changes(desk, target):
    added = desk.add(target)
    assert (added["server"], added["protocol"]) == ("sdk 2.0", "2026-07-28")
    assert desk.call("up__add", a=1, b=2)["structuredContent"] == {"result": 3}
    assert desk.call("up__route", region="north")["structuredContent"] == {"result": "north"}
    desk.call("up__grow")
    assert list(wait_until(desk.held)) == ["up__grown"]


def test_a_2026_server_works_over_stdio(desk):
    works_and_announces_changes(
        desk, Target(transport="stdio", command=[sys.executable, sdk_server.__file__])
    )


def test_a_2026_server_works_over_http_and_its_death_is_noticed_without_a_call(desk):
    port = free_port()
    with serving(sdk_server.make_server().streamable_http_app(), port):
        works_and_announces_changes(desk, Target(url=f"http://127.0.0.1:{port}/mcp"))
    wait_until(lambda: desk.describe()["status"] == "broken")
    with pytest.raises(ToolFailedError, match="was not sent"):
        desk.call("up__add", a=1, b=2)

    with serving(sdk_server.make_server().streamable_http_app(), port):
        assert desk.call("up__add", a=2, b=2)["structuredContent"] == {"result": 4}
        desk.hub.close()


@pytest.mark.parametrize("tool", ["quiet", "talkative"])
def test_a_call_that_times_out_is_cancelled_at_a_2026_server(desk, tool):
    server, port, cancelled = sdk_server.make_server(), free_port(), threading.Event()

    @server.tool(name=tool)
    async def hang(ctx: Context) -> None:
        try:
            if tool == "talkative":
                await ctx.report_progress(1, 2)
            await anyio.sleep_forever()
        finally:
            cancelled.set()

    with serving(server.streamable_http_app(), port):
        desk.add(Target(url=f"http://127.0.0.1:{port}/mcp"))
        change_tools(desk.hub.database, desk.admin, {f"up__{tool}": {"timeout": 0.2}})

        def is_heard():  # on a slow machine the call may time out before it is sent
            with pytest.raises(ToolhubError):
                desk.call(f"up__{tool}")
            return cancelled.wait(5)

        wait_until(is_heard)
        desk.hub.close()


def test_the_older_sse_transport_works(desk):
    port = free_port()
    with serving(sdk_server.make_server().sse_app(), port):
        desk.add(Target(transport="sse", url=f"http://127.0.0.1:{port}/sse"))
        assert desk.call("up__add", a=1, b=2)["structuredContent"] == {"result": 3}
        desk.hub.close()


def test_a_server_that_speaks_only_sse_says_so_when_it_is_added_without(desk):
    port = free_port()
    with serving(sdk_server.make_server().sse_app(), port):
        assert "--sse" in desk.add(Target(url=f"http://127.0.0.1:{port}/sse"))["last_error"]
        assert desk.add(Target(url=f"http://127.0.0.1:{port}/typo"), "typo")["last_error"] == (
            "It answered HTTP 404 Not Found."
        )
        desk.hub.close()
