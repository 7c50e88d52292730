"""What an OAuth client says of itself, and the addresses to which a person may be sent back."""

from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, model_validator

from toolhub.core.text.invisible import HIDDEN
from toolhub.core.values.addresses import is_private_channel, is_web_address
from toolhub.core.values.jsonvalues import shorten

AuthMethod = Literal["none", "client_secret_basic", "client_secret_post"]
AUTH_METHODS: tuple[str, ...] = get_args(AuthMethod)
GRANT_TYPES = ("authorization_code", "refresh_token")

_NAME_LENGTH = 40  # with its owner's, it must fit a key's name
_ADDRESS_LENGTH = 1000
# Editors whose own scheme is not a reversed domain, as RFC 8252 would have it.
_EDITORS = ("cursor", "vscode", "vscode-insiders", "windsurf")


def _is_plain(address: str) -> bool:
    """Nothing in it can make a browser and `urlsplit` disagree on where it leads."""
    try:
        netloc = urlsplit(address).netloc
    except ValueError:
        return False
    is_visible = address.isascii() and address.isprintable() and not set(address) & set(" \\#")
    return is_visible and len(address) <= _ADDRESS_LENGTH and not set(netloc) & set("@%")


def _redirect_uri(address: str) -> str:
    scheme = urlsplit(address).scheme if _is_plain(address) else ""
    if not (scheme and (is_private_channel(address) or "." in scheme or scheme in _EDITORS)):
        raise ValueError(
            "must be an https address, an http one on localhost, or one with an app's own scheme such as "
            "com.example.app, with no user, fragment or space"
        )
    return address


def _name(text: str) -> str:
    """A stranger chose it, and it goes into a key's name."""
    visible = HIDDEN.sub("", " ".join(text.replace("/", " ").split()))
    return shorten("".join(filter(str.isprintable, visible)), _NAME_LENGTH).strip()


class ClientMetadata(BaseModel):
    """The part of RFC 7591's that the hub uses. The rest is passed over, as that asks."""

    redirect_uris: list[Annotated[str, AfterValidator(_redirect_uri)]] = Field(min_length=1, max_length=10)
    client_name: Annotated[str, AfterValidator(_name)] = ""
    token_endpoint_auth_method: AuthMethod = "client_secret_basic"
    grant_types: list[str] = ["authorization_code"]

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}

    @model_validator(mode="after")
    def _complete(self) -> "ClientMetadata":
        if "authorization_code" not in self.grant_types:
            raise ValueError("'grant_types' must hold authorization_code, since a person must agree")
        self.client_name = self.client_name or "Unnamed client"
        return self


def is_document_address(client_id: str) -> bool:
    """Whether a client's id is the address of its metadata document."""
    if not (client_id.startswith("https://") and _is_plain(client_id) and is_web_address(client_id)):
        return False
    path = urlsplit(client_id).path
    return bool(path.strip("/")) and not {".", ".."} & set(path.split("/"))


def publisher(client_id: str) -> str:
    """The host that vouches for a client's name. Empty for one that registered itself."""
    return destination(client_id) if is_document_address(client_id) else ""


def is_registered(address: str, registered: list[str]) -> bool:
    """Exactly so, but for a local program's port, which is whichever one it found free."""
    if address in registered:
        return True
    if not (_is_plain(address) and _is_loopback(address)):
        return False
    return _without_port(address) in map(_without_port, filter(_is_loopback, registered))


def destination(address: str) -> str:
    """Where the answer goes, for a person: a host, or an app's scheme."""
    parts = urlsplit(address)
    return str(parts.hostname) if is_web_address(address) else f"{parts.scheme}:"


def is_on_own_computer(address: str) -> bool:
    return _is_loopback(address) or not is_web_address(address)


def _is_loopback(address: str) -> bool:
    return is_private_channel(address) and urlsplit(address).scheme == "http"


def _without_port(address: str) -> tuple[str | None, ...]:
    parts = urlsplit(address)
    return parts.hostname, parts.path, parts.query
