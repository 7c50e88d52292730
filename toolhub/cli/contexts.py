"""The options that describe what an agent is doing."""

from typing import Annotated, Any

import typer

from toolhub.cli.common import assignments
from toolhub.core.tools.conditions import SelectionContext

Mode = Annotated[str | None, typer.Option(help="The context's mode.")]
Task = Annotated[str | None, typer.Option(help="The context's current task.")]
Custom = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="An entry of the context's `custom`.")
]
RunId = Annotated[str | None, typer.Option(help="Groups calls into a run.")]
User = Annotated[str | None, typer.Option(help="For whom the call is made.")]
BudgetId = Annotated[str | None, typer.Option(help="A budget to draw on.")]


def context_of(mode: str | None, task: str | None, custom: list[str] | None, **more: Any) -> SelectionContext:
    return SelectionContext(mode=mode, current_task=task, custom=assignments(custom or ()), **more)
