"""A real authorization server, and MCP servers that take only its tokens."""

import json
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
from anyio import to_thread
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import MCPServer
from starlette.datastructures import Headers
from starlette.responses import Response

from tests.support.identity_providers import running_provider
from tests.support.node import node, npm_package
from tests.support.servers import free_port
from tests.support.upstreams.serving import serving

SCOPE = "notes"
_SECRET = "the upstream's own secret"


class Provider(ExitStack):
    """npm's `oidc-provider`. Clients register themselves, and a refresh token works once.

    Its one page has the field **Notes login**, which takes any name, and the button **Continue**.
    """

    def __init__(self):
        super().__init__()
        port = free_port()
        self.issuer = f"http://localhost:{port}"
        script = Path(__file__).with_name("provider.mjs").read_text()
        setup = json.dumps({"port": port, "scope": SCOPE, "secret": _SECRET})
        command = [node(), "--input-type=module", "--eval", script, setup]
        self.enter_context(running_provider(command, self.issuer, cwd=npm_package("oidc-provider", "9.16.1")))
        self.http = self.enter_context(httpx2.Client(base_url=self.issuer, trust_env=False, verify=False))

    def control(self, **changes):
        """Set the `lifetime` of new access tokens, `forget` some, or start or stop `holding` refreshes.

        Gives how many `refreshes` have arrived, the token replies `issued`, and why any were `refused`.
        """
        return self.http.post("/control", json=changes).raise_for_status().json()

    def issued_to(self, login):
        """That person's token replies, oldest first."""
        return [each for each in self.control()["issued"] if each["login"] == login]

    def introspect(self, token):
        return self.http.post(
            "/token/introspection", data={"token": token}, auth=("upstream", _SECRET)
        ).json()

    async def verify_token(self, token):
        said = await to_thread.run_sync(self.introspect, token)
        if not said["active"] or "aud" not in said:
            return None
        scopes, login = said["scope"].split(), said["sub"]
        return AccessToken(
            token=token, client_id=said["client_id"], scopes=scopes, resource=said["aud"], subject=login
        )


@dataclass
class Received:
    headers: Headers
    body: bytes = b""
    status: int | None = None

    @property
    def token(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ")


@dataclass
class Notes:
    """An upstream whose tool `whoami` gives the token's login and the argument `mark`."""

    url: str
    received: list[Received] = field(default_factory=list)

    def calls(self, mark):
        return [each for each in self.received if f'"{mark}"'.encode() in each.body]


@contextmanager
def protected_upstream(provider, revision="2026-07-28"):
    """In the older revision it keeps sessions, each of which only its first token's person may use."""
    port = free_port()
    notes = Notes(f"http://127.0.0.1:{port}/mcp")
    settings = AuthSettings(
        issuer_url=provider.issuer,
        resource_server_url=notes.url,
        required_scopes=[SCOPE],
        validate_token_resource=True,
    )
    server = MCPServer("notes", auth=settings, token_verifier=provider, log_level="WARNING")

    @server.tool()
    async def whoami(mark: str) -> str:
        return f"{get_access_token().subject} {mark}"

    app = server.streamable_http_app()

    async def recording(scope, receive, send):
        if scope["type"] != "http":
            return await app(scope, receive, send)
        notes.received.append(request := Received(Headers(scope=scope)))
        # Read here, since the SDK leaves the body of a request that it refuses unread.
        messages = [await receive()]
        while messages[-1].get("more_body"):
            messages.append(await receive())
        request.body = b"".join(each.get("body", b"") for each in messages)

        async def replay():
            return messages.pop(0) if messages else await receive()

        async def note_status(message):
            request.status = message.get("status", request.status)
            await send(message)

        is_too_new = scope["path"] == "/mcp" and request.headers.get("MCP-Protocol-Version", "") > revision
        return await (Response(status_code=400) if is_too_new else app)(scope, replay, note_status)

    with serving(recording, port):
        yield notes


def whoami(client, upstream, mark):
    """Call that tool through a hub, over MCP. Gives the words for the model, and any refusal's code."""
    params = {"name": f"{upstream}__whoami", "arguments": {"mark": mark}}
    reply = client.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    result = reply.raise_for_status().json()["result"]
    return result["content"][0]["text"], result["_meta"].get("dev.toolhub/code")
