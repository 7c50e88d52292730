"""The hub as Authlib's authorization server. Import it only for a request, since Authlib is slow to load.

Authlib checks each request. Spending a code or a refresh token is one write, so that only one of two wins.
"""

from dataclasses import dataclass
from typing import Any

from authlib.integrations.django_oauth2.requests import DjangoOAuth2Request
from authlib.oauth2 import rfc6749, rfc7009, rfc7636, rfc9207
from authlib.oauth2.base import invalid_error_characters
from authlib.oauth2.rfc6749.responses import JsonResponse as JsonAnswer
from django.http import HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from yarl import URL

from toolhub.core.errors import ForbiddenError, InvalidInputError, UnauthorizedError
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.oauth_clients import AUTH_METHODS, GRANT_TYPES, is_registered
from toolhub.runtime.authentication import hash_of
from toolhub.runtime.controls import grants
from toolhub.runtime.database import Database
from toolhub.runtime.tokens import TokenKind, read_token
from toolhub.store.models import ApiKey, Consent, OAuthClient
from toolhub.store.queries import oauth

_LONGEST_SCOPE = 1000


@dataclass
class Client(rfc6749.ClientMixin):
    row: OAuthClient

    def get_client_id(self) -> str:
        return self.row.id

    def get_default_redirect_uri(self) -> str | None:
        return self.row.redirect_uris[0] if len(self.row.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str | None:
        """Any will do, since the person chooses the namespaces."""
        return None if len(scope or "") > _LONGEST_SCOPE else scope or ""

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return is_registered(redirect_uri, self.row.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return constant_time_compare(hash_of(client_secret), self.row.secret_hash or "")

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        """A secret may come in the header or in the body, since clients mix the two up."""
        return (method == "none") == (self.row.secret_hash is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in GRANT_TYPES


@dataclass
class Presented(rfc6749.AuthorizationCodeMixin, rfc6749.TokenMixin):
    """A code or a refresh token that this hub signed, which may have been spent."""

    consent: Consent
    number: int
    code_challenge_method = "S256"

    @classmethod
    def read(cls, kind: TokenKind, text: str) -> "Presented | None":
        token = read_token(kind, text)
        consent = token and oauth.find_consent(token.name, timezone.now())
        return cls(consent, token.number) if token and consent else None

    @property
    def code_challenge(self) -> str:
        return self.consent.code_challenge

    def get_redirect_uri(self) -> str | None:
        return self.consent.redirect_uri

    def get_scope(self) -> str:
        return self.consent.scope

    def check_client(self, client: Client) -> bool:
        return self.consent.client_id == client.row.id


@dataclass
class Grant(rfc6749.TokenMixin):
    key: ApiKey

    def check_client(self, client: Client) -> bool:
        return self.key.client_id == client.row.id


@dataclass
class Agreement:
    """What Authlib calls the user."""

    person: Caller
    namespaces: list[str] | None


class Server(rfc6749.AuthorizationServer[Client, Agreement, HttpResponse]):
    def __init__(self, database: Database, origin: str) -> None:
        super().__init__()
        self.database = database
        self.origin = origin
        self.register_grant(_CodeGrant, [_Pkce()])
        self.register_grant(_RefreshGrant)
        self.register_endpoint(_Revocation)
        self.register_extension(_Issuer(origin))

    def query_client(self, client_id: str) -> Client | None:
        row = oauth.find_client(client_id, timezone.now())
        return Client(row) if row else None

    def create_oauth2_request(self, request: Any) -> rfc6749.OAuth2Request[Client, Agreement]:
        return DjangoOAuth2Request(request)

    def handle_response(self, status: int | None, body: Any, headers: list[tuple[str, str]]) -> HttpResponse:
        response = (
            JsonResponse(body, status=status) if isinstance(body, dict) else HttpResponse(body, status=status)
        )
        for name, value in headers:
            response[name] = value
        return response

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Nothing listens."""

    def require_own_resource(self, request: rfc6749.OAuth2Request[Client, Agreement]) -> None:
        """A token is always for this hub's /mcp, so a client that wants one for another server gets none."""
        if not all(map(self._is_own, filter(None, request.payload.datalist.get("resource", ())))):
            cause = f"This hub gives tokens only for {self.origin}/mcp."
            raise rfc6749.OAuth2Error(_ascii(cause), error="invalid_target")

    def _is_own(self, resource: str) -> bool:
        try:
            theirs, ours = URL(resource), URL(self.origin)
            is_same = (theirs.scheme, theirs.host, theirs.port) == (ours.scheme, ours.host, ours.port)
        except ValueError:
            return False
        return is_same and theirs.path.rstrip("/") in ("", "/mcp") and not theirs.fragment

    def exchange(self, request: rfc6749.OAuth2Request[Client, Agreement], presented: Presented) -> JsonAnswer:
        self.require_own_resource(request)
        try:
            tokens = grants.exchange(self.database, presented.consent, presented.number)
        except (UnauthorizedError, ForbiddenError, InvalidInputError) as error:
            raise rfc6749.InvalidGrantError(_ascii(error.message)) from None
        scope = {"scope": presented.consent.scope} if presented.consent.scope else {}
        return JsonAnswer({"token_type": "Bearer", **tokens._asdict(), **scope})


class _CodeGrant(rfc6749.AuthorizationCodeGrant[Client, Agreement, Presented]):
    TOKEN_ENDPOINT_AUTH_METHODS = list(AUTH_METHODS)
    server: Server

    def validate_requested_scope(self) -> None:
        self.server.require_own_resource(self.request)

    def generate_authorization_code(self) -> str:
        request, agreement = self.request, self.request.user
        assert agreement
        asked = {
            "redirect_uri": request.payload.redirect_uri or None,
            "code_challenge": request.payload.data["code_challenge"],
            "scope": request.scope or "",
        }
        return grants.agree(
            self.server.database, agreement.person, request.client.row.id, agreement.namespaces, asked
        )

    def save_authorization_code(self, code: str, request: Any) -> None:
        """A code is the signed id of its consent, which has been stored."""

    def query_authorization_code(self, code: str, client: Client) -> Presented | None:
        presented = Presented.read(TokenKind.CODE, code)
        return presented if presented and presented.check_client(client) else None

    def create_token_response(self) -> JsonAnswer:
        return self.server.exchange(self.request, self.request.authorization_code)


class _RefreshGrant(rfc6749.RefreshTokenGrant[Client, Agreement, Presented]):
    TOKEN_ENDPOINT_AUTH_METHODS = list(AUTH_METHODS)
    server: Server

    def authenticate_refresh_token(self, refresh_token: str) -> Presented | None:
        return Presented.read(TokenKind.REFRESH, refresh_token)

    def _validate_token_scope(self, token: Presented) -> None:
        """Any will do, as at first."""

    def create_token_response(self) -> JsonAnswer:
        return self.server.exchange(self.request, self.request.refresh_token)


class _Revocation(rfc7009.RevocationEndpoint[Client, Agreement, Grant]):
    def query_token(self, token_string: str, token_type_hint: str) -> Grant | None:
        if access := read_token(TokenKind.ACCESS, token_string):
            key = oauth.grants().filter(hash=access.name).first()
        else:
            presented = Presented.read(TokenKind.REFRESH, token_string)
            key = presented.consent.key if presented else None
        return Grant(key) if key else None

    def revoke_token(self, token: Grant, request: Any) -> None:
        assert isinstance(self.server, Server)
        grants.end(self.server.database, token.key, "Its client signed out.")


class _Pkce(rfc7636.CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]

    def is_code_challenge_required(self, request: Any) -> bool:
        return True


@dataclass
class _Issuer(rfc9207.IssuerParameter):
    origin: str

    def get_issuer(self) -> str:
        return self.origin


def _ascii(text: str) -> str:
    """OAuth allows few characters in an error's description."""
    return text.translate(dict.fromkeys(map(ord, invalid_error_characters(text)), "?"))
