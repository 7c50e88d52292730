import asyncio
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from toolhub.agent.agent import MAX_STEPS, Agent
from toolhub.agent.connectors import connector_named
from toolhub.cli.common import AsJson, load_tools, session, show
from toolhub.cli.contexts import BudgetId, Custom, Mode, RunId, Task, User, context_of
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.sign_offs import lacking, tallies_of
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.formats import Format

app = typer.Typer()

_DEFAULT_MODELS = {"openai": "gpt-4.1", "anthropic": "claude-sonnet-4-6"}  # by SDK

Connector = Annotated[Format, typer.Option(help="The API that the model speaks.")]
ModelName = Annotated[str | None, typer.Option(help=f"By default {' or '.join(_DEFAULT_MODELS.values())}.")]
Name = Annotated[str, typer.Option(help="The caller of the agent's calls.")]
TokenBudget = Annotated[int | None, typer.Option(min=0, help="The most tokens that the tool list may cost.")]


@app.command()
def run(
    prompt: str,
    connector: Connector = "openai",
    model: ModelName = None,
    base_url: Annotated[str | None, typer.Option(help="A compatible server, such as Ollama.")] = None,
    instructions: Annotated[str | None, typer.Option(help="The system prompt.")] = None,
    max_steps: Annotated[int, typer.Option(min=1, help="The most requests to the model.")] = MAX_STEPS,
    name: Name = "agent",
    mode: Mode = None,
    task: Task = None,
    custom: Custom = None,
    token_budget: TokenBudget = None,
    run_id: RunId = None,
    budget_id: BudgetId = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Let a model use the hub's tools until it answers. Progress goes to stderr."""
    context = context_of(mode, task, custom, token_budget=token_budget)
    agent = _agent(connector, model, name, context, base_url, instructions)
    calls: list[dict[str, str]] = []

    def note(event: Event) -> None:
        calls.append({"id": event.call_id, "tool": event.name, "status": event.status})
        typer.echo(f"{event.name}: {event.status}", err=True)

    agent.tools.on(EventKind.TOOL_EXECUTED, note)
    agent.tools.on(EventKind.APPROVAL_REQUESTED, _ask_for_approval)
    with redirect_stdout(sys.stderr):  # a tool's `print` is no part of the answer
        answer = asyncio.run(
            agent.run(prompt, run_id=run_id, budget_id=budget_id, max_steps=max_steps, user=user)
        )
    show({"answer": answer, "calls": calls}, as_json, answer.expandtabs(4))


@app.command()
def status(
    connector: Connector = "openai",
    model: ModelName = None,
    name: Name = "agent",
    mode: Mode = None,
    task: Task = None,
    custom: Custom = None,
    token_budget: TokenBudget = None,
    as_json: AsJson = False,
) -> None:
    """Show the tools that `agent run` would have, and those that it would offer. No model is asked."""
    agent = _agent(connector, model, name, context_of(mode, task, custom, token_budget=token_budget))
    tools, selection = agent.list_tools(), agent.tools.select_for_context()
    offered, cost = [tool.name for tool in selection], sum(tool.token_cost for tool in selection)
    lines = [
        f"Model: {agent.model} ({connector})",
        f"Offered, at about {cost:,} tokens: {', '.join(offered) or 'none'}",
        f"Left out: {', '.join(sorted({*tools} - {*offered})) or 'none'}",
    ]
    about = {"name": agent.name, "connector": connector, "model": agent.model}
    show(about | {"tools": tools, "offered": offered, "token_cost": cost}, as_json, "\n".join(lines))


def _agent(
    connector: Format,
    model: str | None,
    name: str,
    context: SelectionContext,
    base_url: str | None = None,
    instructions: str | None = None,
) -> Agent:
    hub, _ = session()
    load_tools(hub)
    model = model or _DEFAULT_MODELS[connector_named(connector).package]
    return Agent.create(
        connector,
        model,
        name=name,
        context=context,
        plugins=True,
        base_url=base_url,
        instructions=instructions,
    )


def _ask_for_approval(event: Event) -> None:
    needs = lacking(tallies_of(event.data.get("sign_offs")))  # the command line would not count toward it
    how = f"call {event.call_id} needs {needs}" if needs else f"toolhub approval approve {event.call_id}"
    typer.echo(f"{event.name} waits for approval: {how}", err=True)
