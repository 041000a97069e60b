"""Which addresses are on the public internet.

`ipaddress.is_global` cannot say: it admits multicast, NAT64 and site-local addresses, and its
answers differ between Python versions.
"""

from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

Address = IPv4Address | IPv6Address

_RESERVED_IPV4 = [
    IPv4Network("0.0.0.0/8"),  # this network
    IPv4Network("10.0.0.0/8"),  # private
    IPv4Network("100.64.0.0/10"),  # carrier NAT
    IPv4Network("127.0.0.0/8"),  # loopback
    IPv4Network("169.254.0.0/16"),  # link-local, with the cloud metadata services
    IPv4Network("172.16.0.0/12"),  # private
    IPv4Network("192.0.0.0/24"),  # protocol assignments
    IPv4Network("192.0.2.0/24"),  # documentation
    IPv4Network("192.88.99.0/24"),  # 6to4 relays
    IPv4Network("192.168.0.0/16"),  # private
    IPv4Network("198.18.0.0/15"),  # benchmarking
    IPv4Network("198.51.100.0/24"),  # documentation
    IPv4Network("203.0.113.0/24"),  # documentation
    IPv4Network("224.0.0.0/3"),  # multicast, reserved and broadcast
]
_UNICAST_IPV6 = IPv6Network("2000::/3")
_RESERVED_IPV6 = [
    IPv6Network("2001::/23"),  # protocol assignments, with Teredo
    IPv6Network("2001:db8::/32"),  # documentation
    IPv6Network("2002::/16"),  # 6to4, which can wrap any IPv4 address
    IPv6Network("3fff::/20"),  # documentation
]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return not any(address in network for network in _RESERVED_IPV4)
    return address in _UNICAST_IPV6 and not any(address in network for network in _RESERVED_IPV6)


def literal(host: str) -> Address | None:
    """The address that a host spells out, or None for a name."""
    try:
        return ip_address(host)
    except ValueError:
        return None
