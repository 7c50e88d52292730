"""The agents that have hooks, and reading what one of them has sent."""

from typing import Any

from toolhub.core.errors import InvalidInputError, NotFoundError
from toolhub.core.hooks.claude_code import ClaudeCode
from toolhub.core.hooks.codex import Codex
from toolhub.core.hooks.cursor import Cursor
from toolhub.core.hooks.event import ToolEvent
from toolhub.core.hooks.format import HookFormat
from toolhub.core.hooks.gemini import Gemini
from toolhub.core.values.fields import checking

AGENTS: dict[str, HookFormat] = {each.name: each for each in (ClaudeCode(), Codex(), Cursor(), Gemini())}


def agent_named(name: str) -> HookFormat:
    if name not in AGENTS:
        raise NotFoundError(f"There are no hooks for {name[:100]!r}. There are for {', '.join(AGENTS)}.")
    return AGENTS[name]


def read_event(agent_name: str, body: dict[str, Any]) -> tuple[HookFormat, ToolEvent]:
    """The event, and the format to answer it in."""
    agent, name = agent_named(agent_name), body.get("hook_event_name")
    if agent.name == ClaudeCode.name and name in (Cursor.before, *Cursor.after):
        agent = AGENTS[Cursor.name]  # it runs Claude Code's hooks too, and speaks its own format to them
    if name not in (events := (agent.before, *agent.after)):
        raise InvalidInputError(
            f"For {agent.title}, 'hook_event_name' must be one of {', '.join(events)}, not {name!r:.100}."
        )
    with checking(f"The {name} event"):
        return agent, ToolEvent.model_validate(body)
