"""Real OpenID Connect providers on localhost. Each has the `env` that points a hub at it."""

import json
import re
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from joserfc import jws, jwt
from joserfc.jwk import KeySet, RSAKey
from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.support.installs import installed_once, make_environment
from tests.support.node import node, npm_package
from tests.support.servers import free_port
from tests.support.waiting import wait_until

DISCOVERY = "/.well-known/openid-configuration"
TOKEN = "/oauth2/token"
USERINFO = "/userinfo"
# In an environment of its own: its last release for Python 3.11 fails on the authlib that Toolhub uses.
_MOCK = ("oidc-provider-mock==0.3.4", "authlib==1.6.12")


def _env(issuer, client_id, secret):
    return {
        "TOOLHUB_OIDC_ISSUER": issuer,
        "TOOLHUB_OIDC_CLIENT_ID": client_id,
        "TOOLHUB_OIDC_CLIENT_SECRET": secret,
    }


@contextmanager
def running_provider(command, issuer, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:

        def is_ready():
            assert process.poll() is None
            with suppress(httpx2.TransportError):
                return httpx2.get(issuer + DISCOVERY, trust_env=False, verify=False).is_success

        try:
            wait_until(is_ready, 60)
            yield
        finally:
            process.kill()


def _install_mock(folder):
    make_environment(folder, sys.executable, "--compile-bytecode", *_MOCK)


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


class MockProvider(ExitStack):
    """`oidc-provider-mock`, behind a layer with which a test changes its answers.

    `changes[path]` is a dict to merge into that path's JSON, where None drops a field, or a function that
    gives the whole Response. `id_token` is merged into each ID token, which is then signed with `key`.
    """

    def __init__(self):
        super().__init__()
        folder = installed_once(f"{'-'.join(_MOCK)}-{sys.implementation.cache_tag}", _install_mock)
        port = free_port()
        command = [folder / "bin" / "python", "-m", "oidc_provider_mock", "--port", str(port)]
        command += ["--require-registration=true", "--require-nonce=true"]
        address = f"http://127.0.0.1:{port}"
        self.enter_context(running_provider(command, address, env={"AUTHLIB_INSECURE_TRANSPORT": "1"}))
        self._mock = self.enter_context(httpx2.Client(base_url=address, trust_env=False, verify=False))

        front = make_server("127.0.0.1", 0, self._serve, threaded=True, request_handler=_Quiet)
        threading.Thread(target=front.serve_forever, args=[0.02]).start()
        self.callback(front.shutdown)
        self.issuer = f"http://localhost:{front.server_port}"
        self._http = self.enter_context(httpx2.Client(base_url=self.issuer, trust_env=False, verify=False))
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

    @Request.application
    def _serve(self, request):
        content = request.get_data()
        self.requests.append((request.path, request.form.to_dict()))
        change = self.changes.get(request.path, {})
        if callable(change):
            return change()
        # With this layer's Host, which the mock takes for its issuer.
        headers = list(request.headers)
        reply = self._mock.request(request.method, request.full_path, headers=headers, content=content)
        kept = {name: reply.headers[name] for name in ("Content-Type", "Location") if name in reply.headers}
        response = Response(reply.content, reply.status_code, kept)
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
    with running_provider(command, issuer, cwd=folder):
        yield _env(issuer, "toolhub", secret)
