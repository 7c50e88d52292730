from contextlib import nullcontext
from ipaddress import ip_address

import httpx2
import pytest
from mcp.client.oauth import OAuthError

from toolhub.runtime.upstreams.oauth import fence

# Made-up names. The client is given a transport that connects to nothing.
ADDRESSES = {
    "public.test": "93.184.216.34",
    "login.test": "93.184.216.35",
    "inner.test": "10.0.0.1",
    "inner-login.test": "10.0.0.2",
    "here.test": "127.0.0.1",
    "link.test": "169.254.1.1",
}


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("upstream", "provider", "allowed", "passes"),
    [
        ("public.test", "login.test", "", True),
        ("public.test", "inner-login.test", "", False),
        ("public.test", "here.test", "", False),
        ("public.test", "inner-login.test", "inner-login.test", True),
        ("inner.test", "inner-login.test", "", True),
        ("inner.test", "here.test", "", False),
        ("inner.test", "link.test", "", False),
    ],
)
async def test_a_provider_may_be_only_as_private_as_its_upstream(
    monkeypatch, upstream, provider, allowed, passes
):
    async def addresses(host):
        return [ip_address(ADDRESSES[host])]

    sent = []
    monkeypatch.setenv("TOOLHUB_API_ALLOW", allowed)
    monkeypatch.setattr(fence, "_addresses", addresses)
    transport = httpx2.MockTransport(lambda request: sent.append(request) or httpx2.Response(200))
    async with fence.fenced_client(f"https://{upstream}/mcp") as client:
        client._transport_for_url = lambda url: transport
        with nullcontext() if passes else pytest.raises(OAuthError, match="TOOLHUB_API_ALLOW"):
            await client.get(f"https://{provider}/token")
    assert len(sent) == passes
