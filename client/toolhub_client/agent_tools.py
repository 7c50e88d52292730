"""What the frameworks' adapters share: which tools to offer, and what a model is told of a call."""

import json
from collections.abc import Mapping
from typing import Any

from toolhub_client.api import Json
from toolhub_client.client import BaseClient
from toolhub_client.edits import merge_edit, unfit_edit
from toolhub_client.errors import ToolhubError
from toolhub_client.local_calls import Ending, LocalCall, call_local_tool, declare
from toolhub_client.outcomes import logger
from toolhub_client.runs import current_run, in_run
from toolhub_client.steps import Steps
from toolhub_client.values import to_json

# No model can mend these, so they stop the agent.
_SETUP_CODES = ("setup_failed", "unauthorized")
_ADVICE = "Do not send this same call again. Tell the user, or take another course. "


class AgentTools:
    def __init__(self, client: BaseClient) -> None:
        if not isinstance(client, BaseClient):
            raise TypeError(f"Give a toolhub_client.Client or AsyncClient, not a {type(client).__name__}.")
        self.hub = client.connection
        self._offered: dict[str, bool] = {}  # as the hub last said
        self._awaited: set[str] = set()  # those for which a turn has waited for the hub's word

    def knows(self, name: str) -> bool:
        return name in self._offered

    def offered(self, declarations: list[Json]) -> Steps[set[str]]:
        """The names of those that are on now.

        An outage does not stop the agent, which may hold a result. Each call still has to ask.
        """
        tools = {each["name"]: each for each in declarations}
        try:
            if tools:
                is_new = not self._awaited.issuperset(tools)
                self._awaited.update(tools)
                self._offered |= yield from declare(self.hub, list(tools.values()), retry=is_new)
        except ToolhubError as error:
            if error.code != "unavailable":
                raise
            logger.warning("%s is unreachable, so the model gets the tools that were last on.", self.hub.url)
        return {name for name in tools if self._offered.get(name, True)}

    def call(
        self, local: LocalCall, described: Json, conversation: object, user: object = None
    ) -> Steps[Ending]:
        """A refusal becomes the tool's answer. The framework's and the tool's exceptions pass."""
        run = current_run.get()
        try:
            if not self.knows(local.tool):
                self._offered |= yield from declare(self.hub, [described])
            with in_run(run.id or conversation, run.user or user):
                ending = yield from call_local_tool(self.hub, local)
        except ToolhubError as error:
            if error.code in _SETUP_CODES:
                raise
            advice = _ADVICE if error.code == "forbidden" else ""
            return Ending(
                is_replaced=True, replacement=advice + error.message.removeprefix(advice), failed=True
            )
        if ending.failed and isinstance(ending.replacement, dict) and list(ending.replacement) == ["error"]:
            ending = ending._replace(replacement=ending.replacement["error"])
        return ending._replace(note=ending.note and f"The approver wrote: {ending.note}")


def declaration(name: str, description: str | None, schema: Any, hints: Mapping[str, Any] | None) -> Json:
    """`hints` holds MCP's annotations, perhaps among other things."""
    annotations = {key: value for key, value in (hints or {}).items() if key.endswith("Hint")}
    return {
        "name": name,
        "description": description or "",
        "parameters": to_json(schema),
        "annotations": {key: value for key, value in annotations.items() if isinstance(value, bool)} or None,
    }


def as_the_tool_reads(arguments: Mapping[str, Any], schema: Json) -> Json:
    """With defaults, and with "5" or "yes" converted as the framework will, or a rule would miss them."""
    shown: Json = _converted(to_json(arguments), schema, schema)
    return shown


def as_edited(arguments: Mapping[str, Any], shown: Json, edit: Json, schema: Json) -> Json:
    """A framework drops a name that it does not know, so a misspelt edit would run the call unchanged."""
    known = schema.get("properties")
    if known and not schema.get("additionalProperties") and (unknown := edit.keys() - {*shown, *known}):
        raise unfit_edit(f"it takes no {min(unknown)!r}.")
    return merge_edit(arguments, shown, edit)


def _converted(value: Any, schema: Any, root: Json) -> Any:
    from pydantic import TypeAdapter, ValidationError  # each of the frameworks depends on it

    options = _options(schema, root)
    if isinstance(value, dict):
        shapes: list[Json] = [each["properties"] for each in options if "properties" in each] or [{}]
        defaults = {
            name: each["default"]
            for name, each in shapes[0].items()
            # Of several shapes, the framework may choose another.
            if len(shapes) == 1 and isinstance(each, dict) and "default" in each
        }
        given = {name: _converted(item, shapes[0].get(name), root) for name, item in value.items()}
        return defaults | given
    if isinstance(value, list):
        items = next((each["items"] for each in options if "items" in each), None)
        return [_converted(item, items, root) for item in value]
    types = [each.get("type") for each in options if each.get("type") != "null"]
    for name, kind in (("boolean", bool), ("integer", int), ("number", float)):
        is_already = type(value) is kind or (kind is float and type(value) is int)
        if types == [name] and not is_already:
            try:
                return to_json(TypeAdapter(kind).validate_python(value))
            except ValidationError:
                break
    return value


def _options(schema: Any, root: Json) -> list[Json]:
    listed = schema.get("anyOf", [schema]) if isinstance(schema, dict) else []
    named = root.get("$defs", {})
    return [
        named.get(str(each.get("$ref")).removeprefix("#/$defs/"), each)
        for each in listed
        if isinstance(each, dict)
    ]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def with_note(content: str | list[Any], note: str | None) -> str | list[Any]:
    """Text, or a list of content blocks, followed by what the approver wrote."""
    if not note:
        return content
    return f"{content}\n\n{note}" if isinstance(content, str) else [*content, {"type": "text", "text": note}]
