"""Which network addresses `api_call` may connect to."""

import os
import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address
SETTING = "TOOLHUB_API_ALLOW"

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Not public, though some versions of Python say so. The last is Azure's host agent.
_SPECIAL = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")]
_HOST_AND_PORT = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]+))(?::(?P<port>\d{1,5}))?")


def is_public(address: Address) -> bool:
    """An IPv6 address that carries an IPv4 one is judged as that one."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if carried := address.ipv4_mapped or address.sixtofour:
            return is_public(carried)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)


@dataclass(frozen=True)
class Allowance:
    target: str | IPv4Network | IPv6Network
    port: int | None = None

    def covers(self, host: str, address: Address, port: int) -> bool:
        named = self.target == host.lower() if isinstance(self.target, str) else address in self.target
        return named and self.port in (None, port)


def allowances() -> list[Allowance]:
    """Raises ValueError for an entry that cannot be read."""
    return [_allowance(entry) for entry in os.environ.get(SETTING, "").lower().replace(",", " ").split()]


def refusal(host: str, address: Address, port: int) -> str:
    """Why `host`, which is at `address`, may not be called; empty when it may."""
    if is_public(address) or any(each.covers(host, address, port) for each in allowances()):
        return ""
    return f"{host} is not a public address. An admin can allow it in {SETTING}."


def _allowance(entry: str) -> Allowance:
    match = _HOST_AND_PORT.fullmatch(entry)
    host, port = (match["v6"] or match["name"], match["port"]) if match else (entry, None)
    try:
        return Allowance(ip_network(host), int(port) if port else None)
    except ValueError:
        if match and match["name"]:
            return Allowance(host, int(port) if port else None)
    raise ValueError(f"{SETTING} holds {entry!r}, which is not a host, host:port or network")
