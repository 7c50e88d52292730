"""What each coding agent sends to its hooks, and how it reads their answers."""

import json
from typing import NamedTuple
from uuid import uuid4

AGENTS = ["claude-code", "codex", "cursor", "gemini"]
SHELL = {"claude-code": "Bash", "codex": "Bash", "cursor": "Shell", "gemini": "run_shell_command"}
_EVENTS = {"cursor": ("preToolUse", "postToolUse"), "gemini": ("BeforeTool", "AfterTool")}


class Use(NamedTuple):
    """One use of a tool."""

    agent: str
    fields: dict

    @property
    def before(self):
        return self._event(0)

    def after(self, output):
        shaped = {
            "cursor": {"tool_output": json.dumps(output)},
            "gemini": {"tool_response": {"llmContent": output, "returnDisplay": ""}},
        }
        return self._event(1) | shaped.get(self.agent, {"tool_response": output})

    def _event(self, index):
        name = _EVENTS.get(self.agent, ("PreToolUse", "PostToolUse"))[index]
        return {"hook_event_name": name, "cwd": "/project"} | self.fields


def use(agent, tool, arguments, session="session-1", **more):
    ids = {"conversation_id" if agent == "cursor" else "session_id": session}
    if agent != "gemini":
        ids["tool_use_id"] = uuid4().hex
    return Use(agent, {"tool_name": tool, "tool_input": arguments} | ids | more)


def shell(agent, command, session="session-1", **more):
    return use(agent, SHELL[agent], {"command": command} | more, session)


def denial(agent, answer):
    """The reason, if the agent would take this answer for a denial."""
    if agent == "cursor":
        return answer["agent_message"] if answer["permission"] == "deny" else None
    if agent == "gemini":
        return answer["reason"] if answer.get("decision") == "deny" else None
    specific = answer.get("hookSpecificOutput", {})
    return specific["permissionDecisionReason"] if specific.get("permissionDecision") == "deny" else None


class Hooks:
    """A laptop's key, and an admin who watches and decides."""

    def __init__(self, laptop, admin):
        self.laptop = laptop
        self.admin = admin

    def send(self, agent, event, wait=0):
        reply = self.laptop.post(f"/api/v1/hooks/{agent}?wait={wait}", json=event)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def before(self, use, wait=0):
        return self.send(use.agent, use.before, wait)

    def after(self, use, output):
        return self.send(use.agent, use.after(output))

    def denial(self, use):
        return denial(use.agent, self.before(use))

    def calls(self, **filters):
        """Oldest first."""
        return self.admin.get("/api/v1/calls", params=filters).json()["items"][::-1]

    def statuses(self):
        return [call["status"] for call in self.calls()]

    def rule(self, effect, **fields):
        self.admin.post("/api/v1/rules", json={"effect": effect} | fields).raise_for_status()

    def decide(self, verb, **body):
        [call] = self.calls(status="pending")
        self.admin.post(f"/api/v1/calls/{call['id']}/{verb}", json=body).raise_for_status()
