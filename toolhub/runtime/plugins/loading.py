"""One version of a plugin on its way in. A slow one carries on by itself, while others are loaded."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from toolhub.runtime.plugins import guarded
from toolhub.runtime.plugins.sources import Code, Source

PATIENCE_SECONDS = 1.0


class Loading:
    """Each of its two steps ends within its own time limit, with its result or a `PluginFault`."""

    def __init__(self, source: Source, *, is_requested: bool, has_run_before: bool) -> None:
        self.is_requested = is_requested  # an operator waits to hear what became of it
        self.has_run_before = has_run_before
        self.importing: Future[Code] = _begin(lambda: guarded.import_code(source), "import")
        self.starting: Future[None] | None = None

    @property
    def step(self) -> Future[Any]:
        return self.starting or self.importing

    def start(self, run_hooks: Callable[[], None]) -> None:
        self.starting = _begin(run_hooks, "hook")

    def abandon(self, stop: Callable[[Code], object]) -> None:
        """Nobody wants this version any more. If its hooks get through, it is cleaned up."""

        def dispose(step: Future[Any]) -> None:
            if step is self.starting and not step.exception():
                stop(self.importing.result())
            elif not self.importing.exception():
                self.importing.result().forget()

        self.step.add_done_callback(dispose)


def _begin(work: Callable[[], Any], stage: str) -> Future[Any]:
    """Wait a moment, and for as long as libraries are coming in: two threads can tangle their imports."""
    step, modules = guarded.on_thread(work, stage), -1
    while modules != len(sys.modules):
        modules = len(sys.modules)
        wait([step], PATIENCE_SECONDS)
        if step.done():
            break
    return step
