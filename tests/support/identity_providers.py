"""Real OpenID Connect providers on localhost. Each has the `env` that points a hub at it."""

import json
import re
import subprocess
import threading
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from joserfc import jws, jwt
from joserfc.jwk import KeySet, RSAKey
from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.support.node import node, npm_package
from tests.support.servers import free_port
from tests.support.waiting import wait_until

DISCOVERY = "/.well-known/openid-configuration"
TOKEN = "/oauth2/token"
USERINFO = "/userinfo"


def _env(issuer, client_id, secret):
    return {
        "TOOLHUB_OIDC_ISSUER": issuer,
        "TOOLHUB_OIDC_CLIENT_ID": client_id,
        "TOOLHUB_OIDC_CLIENT_SECRET": secret,
    }


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


class MockProvider:
    """`oidc-provider-mock` on a thread, behind a layer with which a test changes its answers.

    `changes[path]` is a dict to merge into that path's JSON, where None drops a field, or a function that
    gives the whole Response. `id_token` is merged into each ID token, which is then signed with `key`.
    """

    def __init__(self):
        from oidc_provider_mock import app

        self._app = app(require_client_registration=True, require_nonce=True)
        self._server = make_server("127.0.0.1", 0, self._serve, threaded=True, request_handler=_Quiet)
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.02])
        self._thread.start()
        self.issuer = f"http://localhost:{self._server.server_port}"
        self._http = httpx2.Client(base_url=self.issuer, trust_env=False, verify=False)
        self._first_key = self.new_key()
        self.reset()

    @staticmethod
    def new_key():
        return RSAKey.generate_key(auto_kid=True)

    def reset(self):
        self.changes = {}
        self.id_token = {}
        self.key = self.published_key = self._first_key
        self.requests = []  # the path and the form of each
        self.tokens = []

    def register(self, hub_url, method="client_secret_basic"):
        body = {"redirect_uris": [f"{hub_url}/login/oidc/callback/"], "token_endpoint_auth_method": method}
        client = self._http.post("/oauth2/clients", json=body).raise_for_status().json()
        self.env = _env(self.issuer, client["client_id"], client["client_secret"])
        return self.env

    def set_person(self, subject, **claims):
        self._http.put(f"/users/{subject}", json=claims).raise_for_status()

    def answer(self, address, **form):
        """Submit the provider's login form, with `sub` or `action="deny"`. Gives the path to go back to."""
        back = urlsplit(self._http.post(address, data=form).headers["Location"])
        return f"{back.path}?{back.query}"

    def close(self):
        self._http.close()
        self._server.shutdown()
        self._thread.join()
        self._server.server_close()

    @Request.application
    def _serve(self, request):
        request.environ["wsgi.input"] = BytesIO(request.get_data())
        self.requests.append((request.path, request.form.to_dict()))
        change = self.changes.get(request.path, {})
        if callable(change):
            return change()
        response = Response.from_app(self._app, request.environ, buffered=True)
        if response.status_code == 200 and response.is_json:
            body = _merged(response.json, change)
            if request.path == "/jwks":
                body = KeySet([self.published_key]).as_dict(private=False)
            if "id_token" in body:
                body["id_token"] = self._signed_again(body["id_token"])
            self.tokens += [value for name, value in body.items() if re.fullmatch(r"\w+_token", name)]
            response.set_data(json.dumps(body))
        return response

    def _signed_again(self, token):
        claims = _merged(json.loads(jws.extract_compact(token.encode()).payload), self.id_token)
        return jwt.encode({"alg": "RS256", "kid": self.key.kid}, claims, self.key)


def _merged(fields, changes):
    return {name: value for name, value in (fields | changes).items() if value is not None}


@contextmanager
def certified_provider(hub_url, people):
    """npm's `oidc-provider`, which gives its `env`. `people` maps each login to its claims.

    It requires PKCE, and gives the claims only through userinfo, and groups only for the scope `groups`.
    """
    port, secret = free_port(), "a secret: with + odd % characters"
    issuer = f"http://localhost:{port}"
    setup = {"port": port, "secret": secret, "callback": f"{hub_url}/login/oidc/callback/", "people": people}
    script = Path(__file__).with_name("identity_provider.mjs").read_text()
    command = [node(), "--input-type=module", "--eval", script, json.dumps(setup)]
    folder = npm_package("oidc-provider", "9.16.1")
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL) as process:

        def is_ready():
            assert process.poll() is None
            try:
                return httpx2.get(issuer + DISCOVERY, trust_env=False, verify=False).is_success
            except httpx2.TransportError:
                return False

        try:
            wait_until(is_ready, 60)
            yield _env(issuer, "toolhub", secret)
        finally:
            process.kill()
