"""Talking to the OpenID Connect provider. This module, and authlib with it, is imported at the first login.

Nothing is cached. Each login reads the provider's discovery document and keys afresh, so new keys work at
once, and a provider that is down is found before the browser is sent to it.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client.errors import (
    InvalidIDTokenError,
    InvalidUserInfoError,
    MismatchingIssuerError,
)
from authlib.integrations.django_client import DjangoOAuth2App, OAuth
from django.conf import settings
from joserfc.errors import JoseError

from toolhub.core import limits
from toolhub.core.errors import ForbiddenError, UnavailableError
from toolhub.core.policy.identities import Identity, identity_of, is_complete
from toolhub.core.values.addresses import GOOGLE, is_private_channel

_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_WRONG_SECRET = (
    "The identity provider refused Toolhub's client id or secret. "
    "Ask an admin to check TOOLHUB_OIDC_CLIENT_ID and TOOLHUB_OIDC_CLIENT_SECRET."
)
# By the error's code. Its description is never shown, since it may quote what Toolhub sent.
_REFUSALS = {
    "invalid_client": _WRONG_SECRET,
    "unauthorized_client": _WRONG_SECRET,
    "invalid_grant": "The identity provider says that this login has expired, or was used. Start again.",
}

logging.getLogger("authlib").setLevel(logging.INFO)  # its debug lines hold the PKCE verifier


def begin(callback: str) -> dict[str, str]:
    """The `url` to send the browser to, and the `state`, `nonce` and `code_verifier` to keep meanwhile."""
    client = _discovered()
    with _asking("starting a login"):
        offered = client.server_metadata.get("scopes_supported") or ["profile", "email"]
        wanted = dict.fromkeys(["profile", "email", "groups", settings.TOOLHUB_OIDC_GROUPS_CLAIM])
        scope = " ".join(["openid", *(each for each in wanted if each in offered)])
        return client.create_authorization_url(callback, scope=scope)


def finish(callback: str, code: str, attempt: Mapping[str, str]) -> Identity:
    """Exchange the code, and check the ID token's signature, issuer, audience, expiry and nonce."""
    client, groups_claim = _discovered(), settings.TOOLHUB_OIDC_GROUPS_CLAIM
    issuer = client.server_metadata["issuer"]
    with _asking("asking for a token"):
        token = client.fetch_access_token(callback, code=code, code_verifier=attempt["code_verifier"])
    with _asking("checking the ID token"):
        issuers = [issuer, "accounts.google.com"] if issuer == GOOGLE else [issuer]
        claims = client.parse_id_token(token, attempt["nonce"], {"iss": {"values": issuers}})
    if claims is None:
        raise ForbiddenError("The identity provider sent no ID token. Ask an admin to allow `openid` there.")
    known: dict[str, Any] = {name: value for name, value in claims.items() if value is not None}
    if client.server_metadata.get("userinfo_endpoint") and not is_complete(known, groups_claim):
        with _asking("asking who you are"):
            token["userinfo"] = claims  # authlib then requires the same `sub`
            known = {**client.userinfo(token=token), **known}
    return identity_of(issuer, known, groups_claim)


def _discovered() -> DjangoOAuth2App:
    issuer = settings.TOOLHUB_OIDC_ISSUER
    client: DjangoOAuth2App = OAuth().register(
        "toolhub",
        client_id=settings.TOOLHUB_OIDC_CLIENT_ID,
        client_secret=settings.TOOLHUB_OIDC_CLIENT_SECRET,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "default_timeout": limits.PROVIDER_SECONDS},
    )
    with _asking("reading its discovery document", "Ask an admin to check TOOLHUB_OIDC_ISSUER."):
        metadata = client.load_server_metadata()
        for name in _ENDPOINTS + (("userinfo_endpoint",) if metadata.get("userinfo_endpoint") else ()):
            if not is_private_channel(str(metadata.get(name))):
                raise UnavailableError(f"The identity provider at {issuer} gives no https {name}.")
        methods = metadata.get("token_endpoint_auth_methods_supported") or []
        if "client_secret_post" in methods and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client


@contextmanager
def _asking(step: str, advice: str = "Ask an admin to check its settings.") -> Iterator[None]:
    """Put a failure in Toolhub's own words. The cause is dropped, since it may hold a token."""
    provider = f"The identity provider at {settings.TOOLHUB_OIDC_ISSUER}"
    later = "Try again later, or log in with a password."
    try:
        yield
    except requests.Timeout:
        raise UnavailableError(f"{provider} did not answer in time. {later}") from None
    except requests.exceptions.SSLError:
        raise UnavailableError(f"{provider} has no certificate that Toolhub trusts. {advice}") from None
    except requests.ConnectionError:
        raise UnavailableError(f"{provider} cannot be reached. {later}") from None
    except requests.HTTPError as error:
        status = error.response.status_code if error.response is not None else 500
        advice = later if status >= 500 or status == 429 else advice
        raise UnavailableError(f"{provider} answered HTTP {status} when {step}. {advice}") from None
    except MismatchingIssuerError as error:
        # authlib's sentence goes on with advice for a programmer.
        named = str(error.description).partition(" of the server metadata")[0].removeprefix("The issuer ")
        raise UnavailableError(f"{provider} calls itself {named[:300]}. {advice}") from None
    except (InvalidIDTokenError, InvalidUserInfoError) as error:
        raise ForbiddenError(f"The identity provider's answer cannot be trusted: {_flaw(error)}.") from None
    except AuthlibBaseError as error:
        code = str(error.error)
        refusal = f"{provider} refused when {step}{f' ({code})' if _is_code(code) else ''}. {advice}"
        raise ForbiddenError(_REFUSALS.get(code, refusal)) from None
    except (OSError, JoseError, ValueError, LookupError, TypeError, AttributeError):
        raise UnavailableError(f"{provider} gave no OpenID Connect answer when {step}. {advice}") from None


def _is_code(text: str) -> bool:
    return text.isidentifier() and text.islower() and "_" in text and len(text) <= 40


def _flaw(error: AuthlibBaseError) -> str:
    if isinstance(error, InvalidUserInfoError):
        return "its userinfo is about someone else, or is not properly signed"
    if error.error == "expired_token":
        return "its ID token has expired. Ask an admin to check both servers' clocks"
    if error.error in ("bad_signature", "invalid_key_id", "unsupported_algorithm"):
        return "its ID token is not signed with a key that it publishes"
    for claim, meaning in {"iss": "issuer", "aud": "audience", "azp": "audience", "nonce": "nonce"}.items():
        if f"'{claim}'" in str(error.description):
            return f"its ID token has the wrong {meaning}"
    return f"its ID token is not valid ({str(error.description or error.error)[:200]})"
