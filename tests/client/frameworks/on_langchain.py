import asyncio
import sqlite3
from typing import Any

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from pydantic import BaseModel
from worker import serve

from toolhub_client.langchain import middleware

MEMORY = InMemorySaver()


class State(AgentState):
    level: int


class Parcel(BaseModel):
    to: str
    express: bool = True


class Model(BaseChatModel):
    job: Any
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(names=[each.name for each in tools])

    def _generate(self, messages, stop=None, run_manager=None, names=(), **options):
        turn = self.job.next_turn(names, [each.content for each in messages if isinstance(each, ToolMessage)])
        calls = [{"name": name, "args": args, "id": f"call_{at}"} for at, (name, args) in enumerate(turn)]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


def tools_for(job):
    @tool
    def refund(order: str, amount: int, notify: bool = True) -> str:
        """Refund an order."""
        return job.refund(order, amount, notify)

    @tool
    def log_in(password: str) -> str:
        """Log in."""
        return f"Tried {password}."

    @tool
    def confirm() -> str:
        """Pause for the user."""
        return f"The user said {interrupt('Sure?')}."

    @tool
    def promote(level: int, runtime: ToolRuntime) -> Command:
        """Change the graph's state."""
        return Command(
            update={"level": level, "messages": [ToolMessage("Up.", tool_call_id=runtime.tool_call_id)]}
        )

    @tool
    def ship(parcel: Parcel) -> str:
        """Ship a parcel."""
        return "Shipped."

    return [refund, log_in, confirm, promote, ship]


def graph_for(job, saver):
    governor, model, tools = middleware(job.hub), Model(job=job), tools_for(job)
    if job.variant != "tool_node":
        retry = [ToolRetryMiddleware(max_retries=1, initial_delay=0)] if job.variant == "retry" else []
        return create_agent(
            model, tools, middleware=[*retry, governor], state_schema=State, checkpointer=saver
        )

    def think(state):
        return {"messages": model.bind_tools(governor.offered(tools)).invoke(state["messages"])}

    node = ToolNode(tools, wrap_tool_call=governor.wrap_tool_call, awrap_tool_call=governor.awrap_tool_call)
    graph = StateGraph(State).add_node(think).add_node("tools", node)
    graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
    return graph.compile(saver)


def run(job):
    saver = MEMORY
    if job.variant == "stored":
        saver = SqliteSaver(sqlite3.connect(f"{job.conversation}.sqlite", check_same_thread=False))
    graph, config = graph_for(job, saver), {"configurable": {"thread_id": job.conversation}}
    start = None if job.request.get("resume") else {"messages": [("user", "Go.")]}
    if job.variant == "async":
        state = asyncio.run(graph.ainvoke(start, config))
    else:
        state = graph.invoke(start, config, durability="sync")
    if "__interrupt__" in state:
        state = graph.invoke(Command(resume="yes"), config)
    return state.get("level")


serve(run, lambda job: Model(job=job), tools_for)
