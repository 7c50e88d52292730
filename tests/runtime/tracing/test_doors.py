"""A real server's spans, as a collector gets them."""

import json
import os
import subprocess

import pytest
from mcp import StdioServerParameters, stdio_client
from mcp.server.mcpserver import Context, MCPServer

from tests.hooks.events import shell
from tests.support.apps import App
from tests.support.collector import Caller
from tests.support.mcp_clients import connected, listening, meta
from tests.support.servers import TOOLHUB, free_port
from tests.support.upstreams.serving import serving
from tests.support.waiting import wait_until
from toolhub.core import limits
from toolhub.core.hooks.agents import agent_named
from toolhub.core.hooks.settings import settings_text
from toolhub_client import Client

SECRET = "kestrel-4417"
MALFORMED = ["nonsense", f"00-{'0' * 32}-{'1' * 16}-01", f"ff-{'1' * 32}-{'1' * 16}-01", "00-" * 2000]


@pytest.fixture(scope="module")
def shop(module_servers, collector, plugins):
    server = module_servers(plugins, collector.env)
    server.bot = server.client(name="bot")
    yield server
    assert SECRET.encode() not in collector.everything
    assert "opentelemetry" not in server.output


def call(client, tool, headers=None, arguments=None, **more):
    body = {"tool": tool, "arguments": arguments or {"text": SECRET}} | more
    return client.post("/api/v1/calls", json=body, headers=headers).json()


def decide(server, call_id, verb):
    server.admin.post(f"/api/v1/calls/{call_id}/{verb}", json={"reason": SECRET}).raise_for_status()


def tree(spans, caller):
    """Each span's name, with its parent's."""
    names = {span.id: span.name for span in spans} | {caller.id: "caller"}
    return [(span.name, names[span.parent]) for span in spans]


def test_a_call_is_a_span_by_the_conventions_under_its_caller(shop, collector):
    caller = Caller()
    headers = caller.entries | {"tracestate": "acme=1", "baggage": f"who={SECRET}"}
    made = call(shop.bot, "echo", headers, run_id="run-1", user=SECRET, context={"input": SECRET})
    (span,) = collector.trace(caller.trace, 1)
    assert (span.name, span.parent, span.service) == ("execute_tool echo", caller.id, "toolhub")
    assert (span.raw.kind, span.raw.trace_state, span.failed) == (
        span.raw.SPAN_KIND_INTERNAL,
        "acme=1",
        False,
    )
    assert span.attributes == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "echo",
        "gen_ai.tool.type": "extension",
        "gen_ai.tool.call.id": made["id"],
        "gen_ai.conversation.id": "run-1",
        "gen_ai.agent.name": "bot",
        "toolhub.status": "succeeded",
        "toolhub.door": "rest",
        "toolhub.namespace": "shop",
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "name", "code"),
    [
        ("jam", {"text": SECRET}, "execute_tool jam", "tool_failed"),
        ("echo", {SECRET: SECRET}, "execute_tool echo", "invalid_arguments"),
        (SECRET, None, "execute_tool", "unknown_tool"),
    ],
)
def test_a_failure_or_a_refusal_has_its_code_and_none_of_its_words(
    shop, collector, tool, arguments, name, code
):
    caller = Caller()
    assert SECRET in str(call(shop.bot, tool, caller.entries, arguments))
    (span,) = collector.trace(caller.trace, 1)
    assert (span.name, span.parent, span.attributes["error.type"], span.failed) == (
        name,
        caller.id,
        code,
        True,
    )
    assert SECRET.encode() not in collector.everything


@pytest.mark.parametrize("traceparent", MALFORMED, ids=range(len(MALFORMED)))
def test_a_malformed_traceparent_is_ignored(shop, collector, traceparent):
    made = call(shop.bot, "echo", {"traceparent": traceparent})
    assert (made["status"], collector.span_of(made["id"]).parent) == ("succeeded", "")


def test_a_retry_and_a_call_that_its_caller_does_not_sample_have_no_span(shop, collector):
    first, retry, unsampled = Caller(), Caller(), Caller("00")
    for caller in (first, retry):
        call(shop.bot, "echo", caller.entries | {"Idempotency-Key": "once"})
    call(shop.bot, "echo", unsampled.entries)
    collector.span_of(call(shop.bot, "echo")["id"])
    traces = [span.trace for span in collector.spans]
    assert [traces.count(each.trace) for each in (first, retry, unsampled)] == [1, 0, 0]


def test_refusals_that_are_only_counted_have_no_span(shop, collector):
    caller, looping = Caller(), shop.client()
    sent = limits.REFUSAL_BURST + 40
    rows = {call(looping, "nothing", caller.entries)["call_id"] for _ in range(sent)}
    collector.span_of(call(shop.bot, "echo")["id"])
    assert limits.REFUSAL_BURST <= len(rows) < sent
    assert sorted(
        span.attributes["gen_ai.tool.call.id"] for span in collector.trace(caller.trace, 1)
    ) == sorted(rows)


def test_a_wait_a_nested_call_and_a_tools_own_span_are_children(shop, collector):
    caller = Caller()
    call(shop.bot, "relay", caller.entries, {"tool": "refund", "arguments": {"text": SECRET}}, wait=0)
    (held,) = wait_until(lambda: shop.admin.get("/api/v1/calls?status=pending").json()["items"])
    decide(shop, held["id"], "approve")
    _, refund, wait, bank = spans = collector.trace(caller.trace, 4)
    assert tree(spans, caller) == [
        ("execute_tool relay", "caller"),
        ("execute_tool refund", "execute_tool relay"),
        ("wait_for_approval", "execute_tool refund"),
        ("bank", "execute_tool refund"),
    ]
    assert wait.attributes["toolhub.approval.outcome"] == "approved"
    times = [wait.raw.end_time_unix_nano, bank.raw.start_time_unix_nano, refund.raw.end_time_unix_nano]
    assert wait.raw.start_time_unix_nano < times[0] < times[1] < times[2]


@pytest.mark.parametrize(("tool", "verb"), [("refund", "deny"), ("refund", "cancel"), ("careful", "approve")])
def test_a_wait_says_how_it_ended(shop, collector, tool, verb):
    caller = Caller()
    call(shop.client(), tool, caller.entries, wait=0)
    (held,) = wait_until(lambda: shop.admin.get("/api/v1/calls?status=pending").json()["items"])
    decide(shop, held["id"], verb)
    span, wait = collector.trace(caller.trace, 2)
    assert (span.parent, wait.parent, span.failed) == (caller.id, span.id, verb != "approve")
    outcome = {"deny": "denied", "cancel": "cancelled", "approve": "approved"}[verb]
    assert wait.attributes["toolhub.approval.outcome"] == outcome


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_mcp_takes_the_context_of_meta_or_else_of_the_header(shop, collector, mode):
    async def hear(*progress):
        """To ask for progress takes a call off the shortcut."""

    header = Caller()
    async with connected(shop, shop.bot.key, mode, header.entries) as client:
        for progress in (None, hear):
            for own in (Caller(), Caller(), None, "nonsense", 7):
                entries = getattr(own, "entries", own and {"traceparent": own, "tracestate": [own]})
                result = await client.call_tool("echo", progress_callback=progress, meta=entries)
                span, parent = (
                    collector.span_of(meta(result, "call-id")),
                    own if isinstance(own, Caller) else header,
                )
                assert (span.trace, span.parent) == (parent.trace, parent.id)


async def test_the_stdio_bridge_passes_the_context_on(shop, collector, tmp_path):
    words = [*TOOLHUB[1:], "mcp", "--url", shop.url]
    bridge = StdioServerParameters(
        command=TOOLHUB[0], args=words, env={"TOOLHUB_KEY": shop.bot.key}, cwd=tmp_path
    )
    caller = Caller()
    async with listening(stdio_client(bridge), "legacy") as client:
        await client.call_tool("echo", meta=caller.entries | {"tracestate": "acme=1"})
    (span,) = collector.trace(caller.trace, 1)
    assert (span.parent, span.raw.trace_state) == (caller.id, "acme=1")


def test_an_apps_span_lasts_until_its_outcome(shop, collector):
    caller, app = Caller(), App(shop.client(app="till"))
    app.client.headers.update(caller.entries)
    go = app.ask("count", {"text": SECRET}).json()
    app.client.headers.update(Caller().entries)
    app.report(go["id"], error=SECRET).raise_for_status()
    (span,) = collector.trace(caller.trace, 1)
    assert (span.name, span.parent, span.failed) == ("execute_tool till__count", caller.id, True)
    assert go["trace_context"] == {"traceparent": f"00-{caller.trace}-{span.id}-01"}


def test_a_hook_takes_the_context_from_its_agents_environment(shop, collector):
    caller, use = Caller(), shell("claude-code", f"echo {SECRET}")
    env = {"PATH": os.environ["PATH"], "TOOLHUB_KEY": shop.client(app="coding").key}
    hooks = json.loads(settings_text(agent_named("claude-code"), shop.url))["hooks"]
    for event in (use.before, use.after(SECRET)):
        command = hooks[event["hook_event_name"]][0]["hooks"][0]["command"]
        options = {"env": env | {"TRACEPARENT": caller.traceparent}, "input": json.dumps(event)}
        subprocess.run(command, shell=True, check=True, text=True, capture_output=True, **options)
    assert tree(collector.trace(caller.trace, 1), caller) == [("execute_tool coding__Bash", "caller")]


def test_the_client_joins_its_programs_trace(shop, collector):
    program = """
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor
        from toolhub_client import Client

        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
        tracer, hub = provider.get_tracer("program"), Client(URL, KEY)

        @hub.governed
        def lookup() -> None:
            with tracer.start_as_current_span("query"):
                hub.call("echo")

        with tracer.start_as_current_span("turn") as turn:
            lookup()
            assert trace.get_current_span() is turn
        print(f"{turn.get_span_context().trace_id:032x}", end="")
    """
    given = f"{shop.url!r}, {shop.client(app='crm').key!r}"
    spans = collector.trace(shop.script(program.replace("URL, KEY", given)).stdout, 4)
    assert [span.name for span in spans] == ["turn", "execute_tool crm__lookup", "query", "execute_tool echo"]
    assert [span.parent for span in spans[1:]] == [span.id for span in spans[:-1]]


def test_the_client_nests_calls_in_a_program_that_traces_nothing(shop, collector):
    with Client(shop.url, shop.client(app="plain").key) as hub:

        @hub.governed
        def lookup() -> str:
            return hub.call("echo", {"text": "inner"})

        lookup()
        hub.call("echo")
    later, inner, outer = (
        collector.span_of(each["id"]) for each in shop.admin.get("/api/v1/calls?limit=3").json()["items"]
    )
    assert (outer.parent, inner.parent, later.parent) == ("", outer.id, "")


def relayed(shop, collector, name, tool, arguments, **target):
    """Calls an upstream from a tool with baggage. Gives the result, and the context that it should get."""
    added = shop.admin.post("/api/v1/upstreams", json={"name": name, "auto_accept": True} | target)
    assert added.json()["status"] == "connected", added.text
    shop.admin.patch(f"/api/v1/tools/{name}__{tool}", json={"requires_approval": False}).raise_for_status()
    caller = Caller()
    headers = caller.entries | {"tracestate": "acme=1", "baggage": "customer=private"}
    made = call(shop.bot, "relay", headers, {"tool": f"{name}__{tool}", "arguments": arguments})
    _, span = collector.trace(caller.trace, 2)
    shop.admin.delete(f"/api/v1/upstreams/{name}").raise_for_status()
    return made["result"], {"traceparent": f"00-{caller.trace}-{span.id}-01", "tracestate": "acme=1"}


def carried(entries):
    return {name: entries[name] for name in ("traceparent", "tracestate", "baggage") if name in entries}


def test_an_upstream_gets_the_calls_span_as_its_parent_and_no_baggage(shop, collector):
    upstream, port, seen = MCPServer("real"), free_port(), []

    @upstream.tool()
    def look(ctx: Context) -> None:
        seen.extend([carried(ctx.request_context.meta), carried(ctx.request_context.request.headers)])

    with serving(upstream.streamable_http_app(), port):
        _, context = relayed(shop, collector, "real", "look", {}, url=f"http://127.0.0.1:{port}/mcp")
    assert seen == [context, context]


def test_so_does_one_that_the_sdk_calls_and_its_error_stays_out(shop, collector, fake):
    upstream = fake("work", http=True, answers="sse")
    arguments = {"reply": {"error": {"code": -32602, "message": SECRET}}}
    result, context = relayed(shop, collector, "old", "work", arguments, url=upstream.url, transport="sse")
    sent = [carried(message.get("params", {}).get("_meta", {})) for *_, message in upstream.posts]
    assert [each for each in sent if each] == [context]
    assert SECRET in str(result)
    assert SECRET.encode() not in collector.everything
