"""A scripted model for real coding agents, which stream, and ask side questions of their own."""

import json
from uuid import uuid4

from tests.support import anthropic_api, openai_api
from tests.support.models import Raw, ScriptedModel


class AgentsModel(ScriptedModel):
    """Makes one call in each turn. A call is `(name, arguments)`, or a function that gives one."""

    def __init__(self, calls):
        super().__init__("coding-agent")
        self.says(*calls)
        self.heard = []  # for each call, all that the agent then added to the conversation

    def answer(self, path, headers, body):
        write = next((write for part, write in _WRITERS.items() if part in path), None)
        if write is None:
            return Raw({}, 404)
        if not body.get("tools"):
            return Raw(write("A side answer.", body))
        conversation = body.get("messages") or body.get("input") or body["contents"]
        own = [index for index, item in enumerate(conversation) if _is_the_models(item)]
        if own:
            self.heard.append(json.dumps(conversation[own[-1] + 1 :]))
        turn = self.turns.pop(0) if self.turns else None
        return Raw(write([turn() if callable(turn) else turn] if turn else "Done.", body))


def _is_the_models(item):
    return item.get("role") in ("assistant", "model") or item.get("type") == "function_call"


def _anthropic(turn, request):
    events = anthropic_api.reply(turn, request=request | {"model": "scripted", "stream": True})
    events[0]["message"]["id"] = f"msg_{uuid4().hex}"  # Claude Code merges the turns that share an id
    return events


def _openai(turn, request):
    response = openai_api.responses_reply(turn)
    for item in response["output"]:
        if "." in item.get("name", ""):
            item["namespace"], item["name"] = item["name"].split(".")
    return [
        {"type": "response.created", "response": {"id": response["id"]}},
        *({"type": "response.output_item.done", "item": item} for item in response["output"]),
        {"type": "response.completed", "response": {"id": response["id"]}},
    ]


def _gemini(turn, request):
    if isinstance(turn, str):
        parts = [{"text": turn}]
    else:
        parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in turn]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return f"data: {json.dumps({'candidates': [candidate]})}\n\n"


_WRITERS = {"/v1/messages": _anthropic, "/v1/responses": _openai, ":streamGenerateContent": _gemini}
