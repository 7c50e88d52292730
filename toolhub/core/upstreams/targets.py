"""How an upstream is reached. Any part of that may be a credential."""

import os
import re
import shlex
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from toolhub.core.errors import InvalidInputError
from toolhub.core.secrets.masking import is_secret
from toolhub.core.upstreams.sign_ins import Auth
from toolhub.core.values.addresses import is_private_channel, is_web_address
from toolhub.core.values.fields import describe
from toolhub.core.values.jsonvalues import storable

NAME_LENGTH = 40
_NAME = re.compile(rf"[A-Za-z0-9][A-Za-z0-9_-]{{0,{NAME_LENGTH - 1}}}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_TRANSPORT_HEADERS = ("content-length", "transfer-encoding", "mcp-session-id", "mcp-protocol-version")
_FLAG = re.compile(r"-[A-Za-z]|--[a-z][A-Za-z0-9-]*")
_PACKAGE = re.compile(r"(@?[A-Za-z][\w.-]*/)?[A-Za-z][\w.-]*(@[\w.-]+)?")
_RANDOM = re.compile(r"(?=[\w=+%-]*\d)[\w=+%-]{20}")
_LEFT_OUT = "…"
SIGN_IN_FIELDS = ("auth", "oauth_client_id", "oauth_client_secret", "oauth_scope")


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InvalidInputError(
            f"An upstream's name starts with a letter or digit, and has at most {NAME_LENGTH} letters, "
            f"digits, '_' or '-', since it begins the names of its tools. {name[:100]!r} does not fit."
        )
    return name


def _url(text: str) -> str:
    if not is_web_address(text) or not text.isprintable() or " " in text:
        raise ValueError("must be an http:// or https:// address")
    return text


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError("has a name that HTTP does not allow")
        if name.lower() in _TRANSPORT_HEADERS:
            raise ValueError(f"cannot set {name}, which the connection sets itself")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"needs plain ASCII on one line for {name}")
    return {name: value.strip() for name, value in headers.items()}


def _word(text: str) -> str:
    if text != storable(text):
        raise ValueError("holds a NUL or bytes that are not text")
    return text


def _printable(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("needs plain ASCII on one line")
    return text.strip()


def _scope(text: str) -> str:
    if '"' in text or "\\" in text:
        raise ValueError("takes names with spaces between them, and no quotes")
    return " ".join(dict.fromkeys(text.split()))


Word = Annotated[str, Field(max_length=32_768), AfterValidator(_word)]
Printable = Annotated[str, Field(max_length=2000), AfterValidator(_printable)]


class Target(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    transport: Literal["http", "sse", "stdio"] = "http"
    url: Annotated[Word, AfterValidator(_url)] | None = Field(None, repr=False)
    headers: Annotated[dict[str, Word], Field(max_length=100), AfterValidator(_headers)] = Field(
        {}, repr=False
    )
    command: list[Word] = Field([], max_length=1000, repr=False)
    env: dict[Word, Word] = Field({}, max_length=1000, repr=False)
    cwd: Word | None = None
    auth: Auth = Auth.HEADERS
    oauth_client_id: Printable = ""  # without one, the hub registers itself
    oauth_client_secret: Printable = Field("", repr=False)
    oauth_scope: Annotated[Printable, AfterValidator(_scope)] = ""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.transport != "stdio":
            if not self.url:
                raise ValueError("it needs a URL or a command")
            if self.command or self.env or self.cwd:
                raise ValueError("a URL takes no command, environment or folder")
        elif not (self.command and self.command[0]):
            raise ValueError("it needs a URL or a command")
        elif self.url or self.headers:
            raise ValueError("a command takes no URL or headers")
        if any(not name or "=" in name for name in self.env):
            raise ValueError("a variable's name cannot be empty or hold '='")
        return self

    @model_validator(mode="after")
    def _can_sign_in(self) -> Self:
        if self.auth == Auth.HEADERS:
            if self.oauth_client_id or self.oauth_client_secret or self.oauth_scope:
                raise ValueError("a client or a scope goes with the auth 'oauth' or 'oauth-per-person'")
        elif not (self.url and is_private_channel(self.url)):
            raise ValueError("a sign-in needs an https:// address, since tokens are sent there")
        elif "authorization" in map(str.lower, self.headers) or "@" in urlsplit(self.url).netloc:
            raise ValueError("a sign-in takes the place of an Authorization header, or a password in the URL")
        elif self.oauth_client_secret and not self.oauth_client_id:
            raise ValueError("a client secret needs its client id")
        return self

    @property
    def to_seal(self) -> dict[str, Any]:
        return self.model_dump(
            mode="json", exclude=set(SIGN_IN_FIELDS) if self.auth == Auth.HEADERS else None
        )

    @property
    def credential_names(self) -> list[str]:
        return [*self.headers, *self.env, *(["oauth_client_secret"] if self.oauth_client_secret else [])]

    @property
    def address(self) -> str:
        """Enough to recognise it by. Only what is plainly no secret is kept."""
        if self.url:
            return _shown_url(self.url)
        return " ".join(self._shown_word(place) for place in range(len(self.command)))

    @property
    def credentials(self) -> list[str]:
        """The values whose names say that they are secret. These are taken out of results too."""
        named = [*self.headers.items(), *self.env.items(), ("secret", self.oauth_client_secret)]
        if self.url:
            parts = urlsplit(self.url)
            named += [*parse_qsl(parts.query), ("password", parts.password or "")]
        return [value for name, value in named if is_secret(name) and len(value) >= 8]

    @property
    def private_values(self) -> list[str]:
        """Everything that `address` leaves out, to be taken out of error messages."""
        values = [*self.headers.values(), *self.env.values()]
        values += [*self.command, *(word.partition("=")[2] for word in self.command)]
        if self.url:
            parts = urlsplit(self.url)
            values += [*parts.path.split("/"), *(value for _, value in parse_qsl(parts.query))]
        address = self.address
        return self.credentials + [value for value in values if len(value) >= 8 and value not in address]

    def _shown_word(self, place: int) -> str:
        word, earlier = self.command[place], self.command[1:place]
        flag, equals, _ = word.partition("=")
        if _FLAG.fullmatch(flag):
            return f"{flag}={_LEFT_OUT}" if equals else word
        is_package = all(each in ("-y", "--yes", "-m", "run") for each in earlier) and _PACKAGE.fullmatch(
            word
        )
        is_path = os.path.exists(os.path.join(self.cwd or "", word))
        if place == 0 or is_path or (is_package and not _RANDOM.search(word)):
            return shlex.quote(word)
        return _LEFT_OUT


def _shown_url(url: str) -> str:
    parts = urlsplit(url)
    path = "/".join(_LEFT_OUT if _RANDOM.search(step) else step for step in parts.path.split("/"))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}{f'?{_LEFT_OUT}' if parts.query else ''}"


def checked_target(**values: Any) -> Target:
    """A fault is named without its value."""
    try:
        return Target(**values)
    except ValidationError as error:
        raise InvalidInputError(storable(f"The upstream: {describe(error, values=False)}.")) from None


def parse_headers(lines: list[str]) -> dict[str, str]:
    """Headers as people type them: `Name: value`."""
    pairs = [line.partition(":") for line in lines if line.strip()]
    if not all(colon for _, colon, _ in pairs):
        raise InvalidInputError("A header is written `Name: value`, such as `Authorization: Bearer TOKEN`.")
    return {name.strip(): value.strip() for name, _, value in pairs}
