"""One server's entry: how it is reached, what it says of its tools, and which fields go unused."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from toolhub.core.errors import InvalidInputError
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.core.values.fields import describe
from toolhub.core.values.jsonvalues import compact

# Each client spells these its own way: `excludeTools`, `disabled_tools`.
_DENY_LIST = re.compile(r"(excluded?|disabled|blocked|denied|disallowed)[-_]?tools", re.IGNORECASE)
_ALLOW_LIST = re.compile(r"(included?|enabled|allowed)[-_]?tools", re.IGNORECASE)
_SOUNDS_RESTRICTIVE = re.compile(
    "allow|den(y|ied)|block|(ex|in)clud|(dis|en)able|(white|black)list|only|restrict|filter|sandbox"
    "|permission|policy|approval|confirm|roots|tools",
    re.IGNORECASE,
)
# Two waive the client's own prompts, and the third holds only with `sandboxEnabled`.
_NO_RESTRICTION = ("alwaysAllow", "autoApprove", "sandbox")
_FOR_COMMANDS = {"command", "args", "env", "envFile", "env_vars", "cwd"}
_FOR_URLS = {
    "url",
    "serverUrl",
    "httpUrl",
    "headers",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
}
_RUNS_UNASKED = ("auto", "approve")
_NAME_LISTS = TypeAdapter(dict[str, list[str]])

Plain = Annotated[
    str, BeforeValidator(lambda value: compact(value) if isinstance(value, int | float) else value)
]
_VariableName = Annotated[
    str, BeforeValidator(lambda value: value.get("name") if isinstance(value, dict) else value)
]


class _ToolSettings(BaseModel):
    model_config = ConfigDict(extra="allow")

    enabled: bool = True
    approval_mode: str = ""


class Server(BaseModel):
    model_config = ConfigDict(extra="allow")

    type: str = Field("", validation_alias=AliasChoices("type", "transport", "transportType"))
    url: str = Field("", validation_alias=AliasChoices("httpUrl", "url", "serverUrl"))
    headers: dict[str, Plain] = Field({}, validation_alias=AliasChoices("headers", "http_headers"))
    env_http_headers: dict[str, str] = {}
    bearer_token_env_var: str = ""
    command: str | list[Plain] = ""
    args: list[Plain] = []
    env: dict[str, Plain | None] = {}
    env_file: str = Field("", alias="envFile")
    env_vars: list[_VariableName] = []
    cwd: str = ""

    disabled: bool = False
    enabled: bool = True
    tools: list[str] | dict[str, _ToolSettings] = {}
    default_tools_approval_mode: str = "auto"
    sandboxed: bool = Field(False, alias="sandboxEnabled")
    environment: str = Field(
        "local", validation_alias=AliasChoices("experimental_environment", "environment_id")
    )

    @property
    def runs_a_command(self) -> bool:
        return self.type.lower() == "stdio" if self.type else bool(self.command)


def read_server(fields: Any) -> tuple[Server, ImportRecord]:
    if not isinstance(fields, dict):
        raise InvalidInputError("The entry is not an object.")
    if isinstance(fields.get("transport"), dict):  # as Cline's command line writes it
        fields = {**fields, "transport": None, **fields["transport"]}
    fields = {name: value for name, value in fields.items() if value is not None}
    if "httpUrl" in fields:
        fields["type"] = "http"
    lists = {
        name: fields.pop(name)
        for name in [*fields]
        if _DENY_LIST.fullmatch(name) or _ALLOW_LIST.fullmatch(name)
    }
    try:
        server, lists = Server.model_validate(fields), _NAME_LISTS.validate_python(lists)
    except ValidationError as error:
        raise InvalidInputError(f"The entry: {describe(error, values=False)}.") from None
    unknown = _unknown_fields(server)
    _refuse_unkept_restrictions(server, unknown)
    record = _tool_lists(server, lists)
    misplaced = _FOR_URLS if server.runs_a_command else _FOR_COMMANDS
    record.ignored = list(
        dict.fromkeys([*unknown, *(name for name in fields if name in misplaced and fields[name])])
    )
    if server.disabled or not server.enabled:
        record.off_because = "The file has it switched off."
    return server, record


def _unknown_fields(server: Server) -> dict[str, Any]:
    unknown = dict(server.model_extra or {})
    for tool, settings in server.tools.items() if isinstance(server.tools, dict) else ():
        unknown |= {f"tools.{tool}.{name}": value for name, value in (settings.model_extra or {}).items()}
    return unknown


def _refuse_unkept_restrictions(server: Server, unknown: dict[str, Any]) -> None:
    if server.sandboxed:
        raise InvalidInputError("Its sandboxEnabled confines it, and Toolhub has no such sandbox.")
    if server.environment != "local":
        raise InvalidInputError(
            "It is set to run in another environment, and Toolhub would run it on this host."
        )
    for name in unknown:
        if _SOUNDS_RESTRICTIVE.search(name.rpartition(".")[2]) and name not in _NO_RESTRICTION:
            raise InvalidInputError(
                f"Its field {name[:100]!r} may restrict it in a way that Toolhub does not know. "
                "Import a copy without that field, and set the restriction in Toolhub."
            )


def _tool_lists(server: Server, lists: dict[str, list[str]]) -> ImportRecord:
    record = ImportRecord()
    for name, listed in lists.items():
        tools = [tool.partition("(")[0] or tool for tool in listed]  # Gemini CLI accepts `NAME(ARGUMENTS)`
        if _DENY_LIST.fullmatch(name):
            record.off += tools
        else:
            record.keep_only(tools)
    if server.default_tools_approval_mode not in _RUNS_UNASKED:
        record.ask.append("*")
    if isinstance(server.tools, list):
        if "*" not in server.tools:
            record.keep_only(server.tools)
        return record
    for tool, settings in server.tools.items():
        if not settings.enabled:
            record.off.append(tool)
        if settings.approval_mode:
            (record.unasked if settings.approval_mode in _RUNS_UNASKED else record.ask).append(tool)
    return record
