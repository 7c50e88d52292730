"""The guard as a pure function: nothing here opens a socket."""

from ipaddress import ip_address

import pytest

from toolhub.builtin.addresses import is_public, refusal

NOT_PUBLIC = """
    0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.169.254 100.64.0.1 100.100.100.200 192.0.0.192
    168.63.129.16 198.18.0.1 192.0.2.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 2001:db8::1 2001::1
    ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1::
"""
PUBLIC = "1.1.1.1 172.32.0.1 2606:4700::1111 ::ffff:1.1.1.1 64:ff9b::1.1.1.1"


def test_only_public_addresses_pass():
    assert [each for each in (NOT_PUBLIC + PUBLIC).split() if is_public(ip_address(each))] == PUBLIC.split()


@pytest.mark.parametrize(
    ("setting", "address", "allowed"),
    [
        ("", "10.0.0.5", False),
        ("WIKI.internal", "10.0.0.5", True),
        ("other, wiki.internal:8080", "10.0.0.5", True),
        ("wiki.internal:80", "10.0.0.5", False),
        ("internal", "10.0.0.5", False),
        ("10.0.0.0/24", "10.0.0.5", True),
        ("10.0.0.0/24", "10.0.1.5", False),
        ("10.0.0.5:8080", "10.0.0.5", True),
        ("[::1]:8080", "::1", True),
        ("fd00::/8", "fd00::1", True),
        ("fd00::/8", "10.0.0.5", False),
    ],
)
def test_the_allow_list_names_hosts_ports_and_networks(monkeypatch, setting, address, allowed):
    monkeypatch.setenv("TOOLHUB_API_ALLOW", setting)
    assert (refusal("wiki.internal", ip_address(address), 8080) == "") == allowed
