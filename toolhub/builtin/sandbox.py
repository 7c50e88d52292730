"""`code_exec`."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

from pydantic import Field

from toolhub.core.limits import MIB
from toolhub.core.tools.tool import tool

MEMORY_BYTES = 128 * MIB
OUTPUT_CHARACTERS = 100_000
_LONGEST_INTEGER_BITS = 14_000  # Python refuses to print a longer one


class _Output:
    def __init__(self) -> None:
        self.streams = {"stdout": "", "stderr": ""}
        self.truncated = False

    def write(self, stream: str, text: str) -> None:
        room = OUTPUT_CHARACTERS - len(self.streams[stream])
        self.streams[stream] += text[:room]
        self.truncated = self.truncated or len(text) > room


@tool(category="code", access="write", requires_approval=True)
def code_exec(
    code: Annotated[str, Field(max_length=200_000)],
    timeout: Annotated[float, Field(gt=0, le=25, description="Seconds.")] = 5,
) -> dict[str, Any]:
    """Run Python in a sandbox with no files, network or environment, and 128 MiB of memory.

    Gives what it prints and the value of its last expression. Nothing is kept between calls.
    This is Monty, a subset of Python: no yield, del, method decorators such as @property, subclasses of
    built-in types, or installed packages. Modules, some in part: asyncio, base64, bisect, collections,
    copy, csv, dataclasses, datetime, decimal, functools, hashlib, itertools, json, math, random, re,
    statistics, time, tomllib, typing, unicodedata.
    """
    import pydantic_monty as monty

    output = _Output()
    limits = monty.ResourceLimits(
        max_feed_duration_secs=timeout, max_total_sleep_secs=timeout, max_memory=MEMORY_BYTES
    )
    answer: dict[str, Any]
    try:
        # A worker process for each call, so that nothing of one caller's is ever seen by another.
        with (
            monty.Monty(min_processes=0, max_processes=1, request_timeout=timeout + 2) as pool,
            pool.checkout(limits=limits, os_policy={"sleep_system_max": float("inf")}) as session,
        ):
            value = session.feed_run(code, print_callback=output.write)
        answer = (
            {"result": value} if _is_small(value) else {"error": "The last expression's value is too large."}
        )
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        answer = {"error": error.display("type-msg")[:2000], "traceback": error.display()[-4000:]}
    except monty.MontyCrashedError as error:
        cause = f"ran for more than {timeout:g} s" if error.timed_out else "overran the sandbox's limits"
        answer = {"error": f"The code {cause}, and was stopped."}
    return answer | output.streams | {"truncated": output.truncated}


def _is_small(value: Any) -> bool:
    """Counts a shared part each time it appears, as JSON will: a small object can unfold into terabytes."""
    room, waiting = OUTPUT_CHARACTERS, [value]
    while waiting and room >= 0:
        item = waiting.pop()
        item = getattr(item, "attributes", item)  # an instance of a class of the sandbox's
        if isinstance(item, int):
            if item.bit_length() > _LONGEST_INTEGER_BITS:
                return False
            room -= item.bit_length() // 4
        elif isinstance(item, Collection) and not isinstance(item, range):
            room -= len(item)
            if room >= 0 and not isinstance(item, str | bytes):
                waiting += [*item, *item.values()] if isinstance(item, Mapping) else item
    return room >= 0
