"""Claude Code, Codex and Gemini CLI themselves, with the settings that `hook print` gives."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hooks.agents import ClaudeCode, Codex, Gemini
from tests.hooks.events import Hooks
from tests.hooks.settings import printed
from tests.support.servers import free_port
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]  # the first use of an agent installs it

SHOP = """
    from toolhub import Plugin, tool

    plugin = Plugin("shop")
    plugin.add(tool(lambda: "in stock", name="check-stock"))
"""


@pytest.fixture(scope="module")
def shop(module_servers):
    server = module_servers({"shop.py": SHOP})
    server.hooks = Hooks(None, server.admin)
    server.hooks.rule("deny", test='has(args.command) && args.command == "touch denied"', reason="Not that.")
    server.hooks.rule("ask", test='has(args.command) && args.command.startsWith("touch asked")')
    return server


@pytest.fixture(params=[ClaudeCode, Codex, Gemini])
def laptop(request, shop, tmp_path):
    return request.param(tmp_path, shop.client(app="coding", name=request.node.name).key)


def files(laptop):
    return sorted(path.name for path in laptop.project.glob("[a-z]*"))


def test_it_is_denied_waits_for_an_approval_and_runs_the_edit(shop, laptop, request):
    def calls(**filters):
        return shop.hooks.calls(caller=request.node.name, **filters)

    def approve(**decision):
        wait_until(lambda: agent.done() or calls(status="pending"), 500)
        assert not agent.done(), agent.result()
        [call] = calls(status="pending")
        shop.admin.post(f"/api/v1/calls/{call['id']}/approve", json=decision).raise_for_status()

    laptop.hub_mcp = f"{shop.url}/mcp"
    commands = ["touch free", "touch denied", "touch asked-1", "touch asked-2", "ls missing"]
    script = [*map(laptop.shell, commands), (laptop.check_stock, {})]
    with ThreadPoolExecutor(1) as pool:
        agent = pool.submit(laptop.run, printed(laptop.name, "--url", shop.url), *script)
        approve(reason="Go ahead.")
        approve(arguments={"command": "touch edited"})
    _, denied, approved, edited, failed, own = agent.result()

    assert files(laptop) == ["asked-1", "edited", "free"]
    assert "Not that" in denied
    assert "The approver wrote: Go ahead." in approved
    assert "touch edited" in edited
    assert "No such file" in failed
    assert "in stock" in own
    *shells, stock = calls()
    failure = "succeeded" if laptop.name == "codex" else "failed"  # it tells a hook no exit code
    assert [call["status"] for call in shells] == ["succeeded", "refused", "succeeded", "succeeded", failure]
    assert stock["tool"] == "check-stock"


def test_its_retry_joins_the_call_that_outlasted_the_hook_and_no_process_shows_the_key(shop, laptop, request):
    def retry_once_approved():
        [call] = shop.hooks.calls(caller=request.node.name)
        shop.admin.post(f"/api/v1/calls/{call['id']}/approve").raise_for_status()
        return laptop.shell("touch asked")

    laptop.spy_on_hooks()
    settings = printed(laptop.name, "--url", shop.url, "--wait", "0")
    waiting, _ = laptop.run(settings, laptop.shell("touch asked"), retry_once_approved)

    assert "waiting for approval; try the same call again" in waiting
    assert files(laptop) == ["asked"]
    assert [call["status"] for call in shop.hooks.calls(caller=request.node.name)] == ["succeeded"]
    seen = laptop.command_lines()
    assert "Authorization: Bearer" in seen
    assert laptop.env["TOOLHUB_KEY"] not in seen


def test_it_stops_when_the_hub_is_down(laptop):
    settings = printed(laptop.name, "--url", f"http://127.0.0.1:{free_port()}")
    [heard] = laptop.run(settings, laptop.shell("touch free"))
    assert "this call is blocked: curl: (7)" in heard
    assert files(laptop) == []
