"""Running a plugin's own code, which may raise, exit or hang."""

import asyncio
import inspect
import re
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar
from pathlib import Path
from threading import Thread
from typing import Any

from toolhub.core.errors import ToolhubError
from toolhub.core.tools.signatures import is_async
from toolhub.core.values.jsonvalues import shorten, storable
from toolhub.runtime.plugins.sources import Code, Source

IMPORT_SECONDS = 20.0
HOOK_SECONDS = 10.0
# "import" or "hook" inside code that a loader is waiting for, and that must not wait for the loader in turn.
stage: ContextVar[str] = ContextVar("toolhub_plugin_stage", default="")


class PluginFault(Exception):
    """Its text gives the file, the line and the cause."""


def import_code(source: Source) -> Code:
    importing = on_thread(source.load, "import")
    if not wait([importing], IMPORT_SECONDS).done:
        importing.add_done_callback(lambda late: late.exception() or late.result().forget())
        raise PluginFault(f"{source.file}: the import did not finish within {IMPORT_SECONDS:g} s.")
    if error := importing.exception():
        raise PluginFault(_explain(error, source.file))
    code: Code = importing.result()
    return code


async def run_hook(hook: Callable[[], Any], kind: str, file: str) -> str:
    """What went wrong, or nothing."""
    task = asyncio.create_task(_call(hook))
    # Not `wait_for`, which would wait for ever on a hook that swallows its cancellation.
    if not (await asyncio.wait([task], timeout=HOOK_SECONDS))[0]:
        task.cancel()
        code = getattr(hook, "__code__", None)
        place = f"{code.co_filename}, line {code.co_firstlineno}" if code else file
        return f"{place}: {kind} did not finish within {HOOK_SECONDS:g} s."
    error = task.result()
    return _explain(error, file, f"{kind} raised ") if error else ""


async def _call(hook: Callable[[], Any]) -> BaseException | None:
    stage.set("hook")
    try:
        value = hook() if is_async(hook) else await asyncio.wrap_future(on_thread(hook, "hook"))
        if inspect.isawaitable(value):
            await value
    except GeneratorExit:
        raise
    except BaseException as error:  # a `sys.exit` that left this task would stop the loop
        return error
    return None


def on_thread(function: Callable[[], Any], name: str) -> Future[Any]:
    future = Future[Any]()
    future.set_running_or_notify_cancel()

    def run() -> None:
        stage.set(name)
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    try:
        Thread(target=run, name=f"toolhub-plugin-{name}", daemon=True).start()
    except RuntimeError:  # Python 3.12 starts no thread once a script is ending, which is when clean-ups run
        run()
    return future


def _explain(error: BaseException, file: str, prefix: str = "") -> str:
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    text = str(traceback.TracebackException.from_exception(error))
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
        text = error.msg
    if Path(file).is_absolute():
        own = [place for place in places if Path(place[0]).is_relative_to(file)]
    else:
        own = places
    where = f"{own[-1][0]}, line {own[-1][1]}" if own else file
    cause = text if isinstance(error, ToolhubError) else f"{type(error).__name__}: {text}".removesuffix(": ")
    if "source code string cannot contain null bytes" in text:  # Python's words for UTF-16
        cause = "The source is not UTF-8 text. Save it as UTF-8."
    cause = re.sub(r"_toolhub_plugin_\d+", lambda _: Path(file).stem, cause)
    return storable(shorten(f"{where}: {prefix}{cause}", 2000))
