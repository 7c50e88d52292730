"""What the loop needs of a model API."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from importlib import import_module
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, Field

from toolhub.core.errors import AnswerCutOffError, ModelFailedError, ModelRefusedError, SetupFailedError
from toolhub.core.schemas.plain import Json
from toolhub.core.values.fields import Label
from toolhub.core.values.jsonvalues import shorten, storable


class Model(BaseModel):
    model: Label
    instructions: str | None
    base_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None
    api_key: str | None = Field(repr=False)
    options: dict[str, Any]


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Any
    fault: str = ""  # why the arguments could not be parsed

    def cut_off(self) -> "ToolCall":
        """Arguments that end at the token limit may parse and fit the schema, but are not what was meant."""
        return self._replace(arguments=None, fault="The arguments were cut off at the token limit.")


class Ending(Enum):
    COMPLETE = auto()
    CUT_OFF = auto()  # at a token limit
    REFUSED = auto()  # by the model, or by its provider's filter
    BROKEN = auto()  # the provider stopped it for another reason


class Reply(NamedTuple):
    text: str
    calls: list[ToolCall]
    ending: Ending
    reason: str  # for the ending, in the provider's words


class Outcome(NamedTuple):
    call_id: str
    text: str
    failed: bool


class Conversation(ABC):
    """The messages of one run. It has a client of its own, since a client belongs to one event loop."""

    package: ClassVar[str]  # names the SDK, Toolhub's extra and the environment variables
    client_class: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]]

    def __init__(self, model: Model, prompt: str) -> None:
        self.model = model
        self.messages: list[Json] = [{"role": "user", "content": storable(prompt)}]

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._connect)  # importing an SDK and reading certificates take a second
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.client.close()

    async def ask(self, tools: list[Json]) -> Reply:
        """The model's next turn: its whole answer, or calls that it meant to make."""
        request = {**self.model.options, "model": self.model.model} | ({"tools": tools} if tools else {})
        if not tools:  # the APIs refuse these when there is no tool to choose
            request = {key: request[key] for key in request.keys() - {"tool_choice", "parallel_tool_calls"}}
        try:
            response = await self._send(request)
        except (self._sdk.APIError, TypeError, ValueError) as error:
            raise ModelFailedError(f"{self._name} could not be asked: {shorten(str(error), 1000)}") from error
        try:
            reply = self._read(response)
        except (AttributeError, LookupError, TypeError) as error:
            # The SDKs pass on whatever a server sends, a web page included.
            raise ModelFailedError(
                f"{self._name} gave an answer that is not in the {self.package} format."
            ) from error
        self._check_ending(reply)
        return reply

    @abstractmethod
    def tell(self, outcomes: Sequence[Outcome]) -> None:
        """Add the outcomes of the last reply's calls."""

    @abstractmethod
    async def _send(self, request: Json) -> Any: ...

    @abstractmethod
    def _read(self, response: Any) -> Reply:
        """Add the model's message to the conversation, and say what it holds."""

    def _connect(self) -> None:
        try:
            self._sdk = import_module(self.package)
        except ImportError:
            raise SetupFailedError(
                f"The {self.package} connector needs its SDK: run `pip install {self.package}`."
            ) from None
        address = self.model.base_url or os.environ.get(f"{self.package.upper()}_BASE_URL") or None
        key = self.model.api_key
        if not (key or any(map(os.environ.get, self.key_variables))):
            if not address:
                raise SetupFailedError(
                    f"The agent has no key: set {self.key_variables[0]}, or pass `api_key`."
                )
            key = "none"  # local servers ask for no key, but the SDKs insist on one
        self.client = getattr(self._sdk, self.client_class)(api_key=key, base_url=address)

    def _check_ending(self, reply: Reply) -> None:
        reason = shorten(str(reply.reason), 1000)
        if reply.ending is Ending.REFUSED:
            raise ModelRefusedError(f"{self._name} refused to answer: {reason}")
        if reply.ending is Ending.BROKEN:
            raise ModelFailedError(f"{self._name} did not finish its answer: {reason}")
        if reply.ending is Ending.CUT_OFF and not reply.calls:  # of a call that was cut off, the model hears
            error = AnswerCutOffError(f"{self._name} was cut off at its token limit ({reason}).")
            error.text = reply.text
            raise error

    @property
    def _name(self) -> str:
        address = self.client.base_url.copy_with(userinfo=b"", query=None)
        return f"The model {self.model.model!r} at {address}"
