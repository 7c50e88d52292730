"""An `HttpFake` that takes only OAuth tokens, and is its own provider. Its refresh tokens work once."""

import base64
import hashlib
import io
import json
import secrets
import threading
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.upstreams.fakes import Handler, HttpFake


class SignInFake(HttpFake):
    """A call's argument `needs` is a scope, and with `do="whoami"` the answer is its account and token."""

    def __init__(self, folder, *tools, **setup):
        self.clients = {}  # each id, with its secret and redirect addresses
        self.registers = self.names_metadata = self.rotates = True
        self.modern = False
        self.metadata = {}  # laid over the provider's own
        self.issuer = None  # the provider that the server names, if not itself
        self.lifetime = 3600
        self.token_status = 200
        self.banned = set()
        self.shown = {}  # the only tools that an account is listed
        self.access, self.refresh, self._codes = {}, {}, {}
        self.issued, self.asked, self.provider_requests, self.refreshes, self.revoked = [], [], [], [], []
        self.seen = []  # each MCP request that was let in: its account, method and headers
        self.ended_sessions, self.listeners = [], []
        self.may_refresh, self.may_list = threading.Event(), threading.Event()
        self.may_refresh.set()
        self.may_list.set()
        super().__init__(folder, *tools, **setup)

    @property
    def handler(self):
        return _Handler

    @property
    def origin(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def callers(self):
        return [account for account, method, _ in self.seen if method == "tools/call"]

    def approve(self, url, account):
        """What a person does at the provider. Gives the address to which their browser is sent back."""
        asked = dict(parse_qsl(urlsplit(url).query))
        self.asked.append(asked)
        assert asked["resource"] == self.url
        assert asked["redirect_uri"] in self.clients[asked["client_id"]]["redirect_uris"]
        self._codes[code := secrets.token_hex(8)] = SimpleNamespace(account=account, **asked)
        answer = urlencode({"code": code, "state": asked["state"], "iss": self.origin})
        return f"{asked['redirect_uri']}?{answer}"

    def forget(self, account):
        """The person withdraws their consent at the provider."""
        for tokens in (self.access, self.refresh):
            for token in [token for token, grant in tokens.items() if grant.account == account]:
                del tokens[token]

    def grant_for(self, form):
        if form["grant_type"] == "authorization_code":
            grant = self._codes.pop(form["code"], None)
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            return grant if grant and grant.code_challenge == proof.decode().rstrip("=") else None
        grant = self.refresh.pop(form["refresh_token"], None)
        self.refreshes.append(grant and grant.account)
        self.may_refresh.wait(30)
        return grant

    def issue(self, grant):
        access, refresh = f"at-{secrets.token_hex(12)}", f"rt-{secrets.token_hex(12)}"
        self.access[access] = self.refresh[refresh] = grant
        self.issued += [access, refresh]
        tokens = {"access_token": access, "token_type": "Bearer", "expires_in": self.lifetime}
        return tokens | ({"refresh_token": refresh} if self.rotates else {})

    def stop(self):
        self.may_refresh.set()
        self.may_list.set()
        super().stop()


class _Handler(Handler):
    def do_GET(self):
        fake, path = self.server.fake, urlsplit(self.path).path
        if path == "/mcp":
            if not (grant := self._grant()):
                return self._challenge(401)
            fake.listeners.append(grant.account)
            return super().do_GET()
        fake.provider_requests.append(path)
        if path == "/.well-known/oauth-protected-resource/mcp":
            return self._send(
                200, {"resource": fake.url, "authorization_servers": [fake.issuer or fake.origin]}
            )
        if path == "/authorize":
            return self._send(302, None, {"Location": fake.approve(self.path, "browser")})
        if path != "/.well-known/oauth-authorization-server":
            return self._send(404, None)
        endpoints = {"authorization": "authorize", "token": "token", "revocation": "revoke"}
        endpoints |= {"registration": "register"} if fake.registers else {}
        metadata = {f"{name}_endpoint": f"{fake.origin}/{end}" for name, end in endpoints.items()}
        metadata |= {"issuer": fake.origin, "code_challenge_methods_supported": ["S256"]}
        metadata |= {"authorization_response_iss_parameter_supported": True}
        return self._send(200, metadata | fake.metadata)

    def do_POST(self):
        fake, body = self.server.fake, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.startswith(("/mcp", "/messages")):
            return self._mcp(body)
        fake.provider_requests.append(self.path)
        if self.path == "/register":
            fake.clients[client := secrets.token_hex(8)] = json.loads(body)
            return self._send(201, json.loads(body) | {"client_id": client})
        form = dict(parse_qsl(body.decode()))
        if basic := self.headers.get("Authorization", "").removeprefix("Basic "):
            form["client_id"], form["client_secret"] = base64.b64decode(basic).decode().split(":")
        if fake.token_status != 200:
            return self._send(fake.token_status, None)
        if fake.clients.get(form["client_id"], {}).get("secret") != form.get("client_secret"):
            return self._send(401, {"error": "invalid_client"})
        if self.path == "/revoke":
            grant = fake.refresh.get(form["token"]) or fake.access[form["token"]]
            fake.revoked.append(grant.account)
            fake.forget(grant.account)
            return self._send(200, None)
        grant = fake.grant_for(form)
        return self._send(200, fake.issue(grant)) if grant else self._send(400, {"error": "invalid_grant"})

    def do_DELETE(self):
        self.server.fake.ended_sessions.append(self.headers["Mcp-Session-Id"])
        self._send(200, None)

    def _mcp(self, body):
        fake, message, grant = self.server.fake, json.loads(body), self._grant()
        arguments = message.get("params", {}).get("arguments", {})
        if fake.modern and message["method"] == "initialize":
            return self._send(
                400, {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32020, "message": "No"}}
            )
        if grant is None:
            return self._challenge(401)
        if grant.account in fake.banned:
            return self._send(403, None)
        if arguments.get("needs", "read") not in grant.scope.split():
            return self._challenge(403, f'error="insufficient_scope", scope="{arguments["needs"]}"')
        fake.seen.append((grant.account, message["method"], self.headers))
        if message["method"] == "tools/list":
            fake.may_list.wait(30)
            if grant.account in fake.shown:
                result = {"tools": fake.shown[grant.account]}
                return self._send(200, {"jsonrpc": "2.0", "id": message["id"], "result": result})
        told = f"{grant.account} {self.headers['Authorization']}"
        if arguments.get("do") == "whoami":
            arguments["reply"] = {"result": {"content": [{"type": "text", "text": told}]}}
        if arguments.get("do") == "complain":
            arguments["reply"] = {"error": {"code": 1, "message": told}}
        if fake.modern and (result := self._modern_result(message)):
            return self._send(200, {"jsonrpc": "2.0", "id": message["id"], "result": result})
        self.rfile.close()
        self.rfile = io.BytesIO(json.dumps(message).encode())
        self.headers.replace_header("Content-Length", str(len(self.rfile.getvalue())))
        del self.headers["Mcp-Session-Id"]
        self.session = grant.account if message["method"] == "initialize" else None
        return super().do_POST()

    def _modern_result(self, message):
        cached = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        if message["method"] == "server/discover":
            return cached | {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
        setup = json.loads((self.server.fake.folder / "setup.json").read_text())
        return cached | {"tools": setup["tools"]} if message["method"] == "tools/list" else None

    def _grant(self):
        return self.server.fake.access.get(self.headers.get("Authorization", "").removeprefix("Bearer "))

    def _challenge(self, status, words='scope="read"'):
        fake = self.server.fake
        if fake.names_metadata:
            words += f', resource_metadata="{fake.origin}/.well-known/oauth-protected-resource/mcp"'
        self._send(status, None, {"WWW-Authenticate": f"Bearer {words}"})

    def _begin(self, status, headers):
        if account := getattr(self, "session", None):
            headers = headers | {"Mcp-Session-Id": f"{account}-{secrets.token_hex(4)}"}
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
