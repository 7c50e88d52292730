import asyncio
import sys
import threading
from datetime import date

import pytest

from tests.support.waiting import eventually
from toolhub import (
    InvalidArgumentsError,
    TimedOutError,
    Tool,
    TooLargeError,
    ToolContext,
    ToolFailedError,
    ToolResult,
    UnknownToolError,
)
from toolhub.core import limits
from toolhub.store.models import Call


async def test_the_row_is_committed_before_the_function_starts(hub):
    def look(context: ToolContext) -> str:
        """Read this call's own row, over another connection."""
        return Call.objects.get(id=context.call_id).status

    hub.tools.register(look)
    assert await hub.tools.execute("look", {}) == "running"


async def test_an_error_names_the_argument(hub, register, runs):
    register(parameters={"properties": {"items": {"items": {"type": "integer"}}}, "required": ["items"]})
    with pytest.raises(InvalidArgumentsError, match=r"items\[1\]"):
        await hub.tools.execute("work", {"items": [1, "two"]})
    with pytest.raises(InvalidArgumentsError, match="items"):
        await hub.tools.execute("work", {})
    assert runs == []


@pytest.mark.parametrize(
    ("pattern", "text"), [("^abc$", "abc\n"), (r"^\p{L}+$", "a1"), ("^(a|aa)+$", "a" * 200 + "!")]
)
async def test_patterns_mean_what_json_schema_says_and_cannot_hang(hub, register, pattern, text):
    register(parameters={"properties": {"text": {"type": "string", "pattern": pattern}}})
    with pytest.raises(InvalidArgumentsError):
        await hub.tools.execute("work", {"text": text})


async def test_an_unknown_name_suggests_the_nearest(hub, register):
    register("weather")
    with pytest.raises(UnknownToolError, match="Did you mean 'weather'"):
        await hub.tools.execute("wether", {})


@pytest.mark.parametrize("raised", [KeyError("x"), SystemExit(3), asyncio.CancelledError()])
async def test_whatever_a_tool_raises_fails_only_its_call(hub, register, rows, raised):
    async def broken() -> None:
        """Raise."""
        raise raised

    hub.tools.register(broken)
    register()
    with pytest.raises(ToolFailedError) as failure:
        await hub.tools.execute("broken", {})
    assert failure.value.__cause__ is raised
    assert await hub.tools.execute("work", {}) == {}
    assert [call.status for call in rows()] == ["failed", "succeeded"]


async def test_a_hanging_tool_starves_no_other_and_its_late_result_is_a_note(hub, rows):
    release = threading.Event()

    def hang(n: int) -> str:
        """Block a thread."""
        release.wait(60)
        return "late"

    def quick() -> str:
        """Answer."""
        return "quick"

    hub.tools.register(hang, timeout=0.5)
    hub.tools.register(quick)
    hanging = [hub.tools.execute("hang", {"n": n}) for n in range(limits.THREADS_PER_TOOL + 8)]
    assert {type(each) for each in await asyncio.gather(*hanging, return_exceptions=True)} == {TimedOutError}
    assert await hub.tools.execute("quick", {}) == "quick"
    release.set()
    noted = await eventually(lambda: rows(note__contains="late"))
    assert (noted[0].status, noted[0].result) == ("timed_out", None)


async def test_a_call_goes_on_when_its_caller_leaves(hub, rows):
    finish = asyncio.Event()

    async def slow() -> str:
        """Wait."""
        await finish.wait()
        return "done"

    hub.tools.register(slow)
    caller = asyncio.create_task(hub.tools.execute("slow", {}))
    await eventually(lambda: rows(status="running"))
    caller.cancel()
    finish.set()
    assert (await eventually(lambda: rows(status="succeeded")))[0].result == "done"


async def test_a_result_that_is_not_json_is_stored_as_json(hub, rows):
    value = {"day": date(2026, 1, 2), "ratio": float("nan"), "module": sys}

    def odd() -> dict:
        """Give what JSON has no form for."""
        return value

    hub.tools.register(odd)
    assert await hub.tools.execute("odd", {}) is value
    assert rows()[0].result == {"day": "2026-01-02", "ratio": None, "module": str(sys)}


async def test_a_result_past_the_limit_is_cut_and_marked(hub, rows):
    def large() -> str:
        """Give too much."""
        return "é" * limits.RESULT_BYTES

    hub.tools.register(large)
    await hub.tools.execute("large", {})
    (call,) = rows()
    assert (call.status, call.truncated, len(call.result.encode())) == (
        "succeeded",
        True,
        limits.RESULT_BYTES,
    )


async def test_arguments_past_a_limit_are_refused(hub, register, runs):
    register()
    deep = {}
    for _ in range(limits.JSON_DEPTH):
        deep = {"a": deep}
    for arguments, limit in ((deep, "64 levels"), ({"text": "x" * 5 * limits.MIB}, "4 MiB")):
        with pytest.raises(TooLargeError, match=limit):
            await hub.tools.execute("work", arguments)
    assert await hub.tools.execute("work", deep["a"]) == deep["a"]
    assert len(runs) == 1


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        (lambda: map(str, [1, 2]), ["1", "2"]),
        (lambda: [b"\xff"], ["/w=="]),
        (
            lambda: ToolResult(["oops"], is_error=True),
            {"content": [{"type": "text", "text": "oops"}], "isError": True},
        ),
    ],
)
async def test_an_unusual_result_reaches_both_the_caller_and_the_record(hub, rows, value, stored):
    hub.tools.register(Tool("work", "Work.", None, lambda arguments: value()))
    assert list(await hub.tools.execute("work", {})) == list(value())
    assert rows()[0].result == stored


@pytest.mark.parametrize("check", [lambda arguments: False, lambda arguments: asyncio.sleep(0)])
async def test_a_check_that_answers_no_or_is_never_awaited_refuses(hub, check):
    hub.tools.register(Tool("work", "Work.", None, print, check=check))
    with pytest.raises(InvalidArgumentsError, match="check"):
        await hub.tools.execute("work", {})


async def test_other_calls_go_on_while_large_arguments_are_checked(hub, register):
    checking, other_ended = threading.Event(), threading.Event()
    register()
    hub.tools.register(
        Tool("large", "Work.", None, len, check=lambda _: checking.set() or other_ended.wait(10))
    )
    large = asyncio.create_task(hub.tools.execute("large", {"items": [0] * 5000}))
    await asyncio.to_thread(checking.wait, 10)
    await hub.tools.execute("work", {})
    other_ended.set()
    assert await large == 1
