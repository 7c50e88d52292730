"""The SDK's errors, in words for an operator. What a provider itself wrote is never passed on."""

from mcp.client.oauth import OAuthError, OAuthUnavailableError, PreRegistrationRequiredError

from toolhub.core.values.jsonvalues import shorten, storable

_OTHER_PROVIDER = (
    "The server now names another provider than the one that its client is registered with, so nothing was "
    "sent there. An admin can enter a client of the new provider."
)
_START_AGAIN = "This sign-in was used already, took too long, or began in another browser. Start again."
_WRONG_SENDER = "The answer may not have come from this server's provider, so it was not used."
_BY_REASON = {
    "iss_mismatch": _WRONG_SENDER,
    "iss_missing": _WRONG_SENDER,
    "redirect_uri_mismatch": _WRONG_SENDER,
    "issuer_mismatch": "The provider's description names another provider, so it was not used.",
    "access_denied": "The sign-in was declined at the provider.",
    "wrong_user": "Someone else started this sign-in, so nothing was stored.",
    "wrong_session": _START_AGAIN,
    "unknown_state": _START_AGAIN,
    "expired": _START_AGAIN,
    "settings_changed": "The upstream's settings changed meanwhile. Start again.",
    "issuer_not_listed": _OTHER_PROVIDER,
    "client_issuer_mismatch": _OTHER_PROVIDER,
    "client_rejected": "The provider does not accept the hub's client. An admin can check its id and secret.",
    "insecure_server_url": "A sign-in needs https. An admin can set TOOLHUB_URL to the hub's https address.",
    "metadata_not_found": "The server does not say where to sign in. An admin can check its address.",
    "resource_mismatch": "The server's sign-in is for another address than its own, so it was not used.",
    "pkce_not_advertised": "The provider does not offer PKCE, without which a sign-in is not safe.",
    "no_refresh_token": "Its token has ended, and the provider gave no way to renew it.",
    "no_tokens": "Its tokens can no longer be read.",
    "token_rejected": "The server refuses its token, even a new one.",
}


def in_words(error: OAuthError) -> str:
    if isinstance(error, PreRegistrationRequiredError):
        return (
            "The provider does not let the hub register itself. An admin can register a client there, "
            "and enter its id and secret on the upstream's page."
        )
    if error.reason in ("authorization_refused", "token_request_refused", "registration_refused"):
        step = "to register the hub" if error.reason == "registration_refused" else "the sign-in"
        return f"The provider refused {step}" + (f" ({error.error_code})." if error.error_code else ".")
    detail = storable(shorten(str(error), 300)).rstrip(".")
    if isinstance(error, OAuthUnavailableError) and error.reason != "store_failed":
        return f"The provider is not answering. {detail}."
    return _BY_REASON.get(error.reason) or f"{detail}."


def why_lost(error: OAuthError) -> str:
    if error.error_code:
        return f"The provider refused to renew it ({error.error_code})."
    return in_words(error)
