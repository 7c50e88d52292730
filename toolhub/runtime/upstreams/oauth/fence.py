"""The HTTP client for the addresses that an upstream's metadata names.

The SDK refuses plain http and private addresses as they are written. This also looks names up. Only
https reaches another machine, so a name that moves after the look-up must still show its certificate.
"""

import asyncio
import socket
from functools import partial
from ipaddress import ip_address

import httpx2
from mcp.client.oauth import OAuthError

from toolhub.builtin.addresses import Address, is_public, refusal
from toolhub.runtime.upstreams.tls import tls


def fenced_client(upstream_url: str) -> httpx2.AsyncClient:
    check = partial(_check, httpx2.URL(upstream_url).host)
    return httpx2.AsyncClient(verify=tls(), event_hooks={"request": [check]})


async def _check(upstream_host: str, request: httpx2.Request) -> None:
    """A provider may be as private as its upstream is: on this machine, or in the company's network."""
    host, port = request.url.host, request.url.port or (443 if request.url.scheme == "https" else 80)
    if host == upstream_host:
        return
    for address in await _addresses(host):
        why = refusal(host, address, port)
        if why and _kind(address) not in map(_kind, await _addresses(upstream_host)):
            raise OAuthError(why, reason="unsafe_url")


async def _addresses(host: str) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []  # a proxy may know the name. Otherwise connecting fails too.
    return [ip_address(each[4][0]) for each in found]


def _kind(address: Address) -> tuple[bool, bool, bool]:
    address = getattr(address, "ipv4_mapped", None) or address
    return is_public(address), address.is_loopback or address.is_unspecified, address.is_link_local
