from typing import Annotated

import typer

from toolhub.cli.common import AsJson, assignments, show
from toolhub.cli.connection import connect
from toolhub.cli.contexts import BudgetId, Custom, Mode, RunId, Task, User
from toolhub.core.values.jsonvalues import parse

app = typer.Typer()


@app.command()
def why(
    name: str,
    arguments: Annotated[str | None, typer.Argument(metavar="[JSON]", help="The call's arguments.")] = None,
    caller: Annotated[str | None, typer.Option(help="A key, a person or an agent.")] = None,
    mode: Mode = None,
    task: Task = None,
    input: Annotated[str | None, typer.Option(help="The context's input.")] = None,
    recent: Annotated[list[str] | None, typer.Option(metavar="TOOL", help="A recently used tool.")] = None,
    custom: Custom = None,
    run_id: RunId = None,
    budget_id: BudgetId = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Show each gate's verdict on a call, without making it."""
    parsed = None if arguments is None else parse(arguments, "The arguments' text")
    context = {
        "input": input,
        "mode": mode,
        "current_task": task,
        "recent_tools": recent or [],
        "custom": assignments(custom or ()),
    }
    hub = connect(with_tools=True)
    # A predicate can be asked only where its code is.
    hub.load_code(lambda catalog: (tool := catalog.tools.get(name)) and tool.provider and tool.predicates)
    call = {
        "caller": caller,
        "context": context,
        "arguments": parsed,
        "run_id": run_id,
        "budget_id": budget_id,
    } | ({"user": user} if user else {})
    answer = hub.send("POST", "tools", name, "why", body=call)
    lines = [f"{gate['verdict']:<8} {gate['gate']:<11} {gate['detail']}" for gate in answer["gates"]]
    show(
        answer, as_json, "\n".join([f"{name}, called by {answer['caller']}: {answer['summary']}", "", *lines])
    )
