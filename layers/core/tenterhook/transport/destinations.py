"""The operator's lists of allowed and denied destinations."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_network

from tenterhook.transport.addresses import Address, literal
from tenterhook.transport.urls import split_authority

_Network = IPv4Network | IPv6Network


class Destinations:
    """Entries of the form HOST, HOST:PORT, [V6]:PORT or CIDR. One with no port covers them all."""

    def __init__(self, entries: Sequence[str]) -> None:
        self._names: set[tuple[str, int | None]] = set()
        self._networks: list[tuple[_Network, int | None]] = []
        # An empty stack parameter, split at commas, is one blank entry.
        for entry in filter(None, map(str.strip, entries)):
            try:
                self._add(entry)
            except ValueError as error:
                raise ValueError(
                    f"the destination {entry!r} is not HOST, HOST:PORT, [V6]:PORT "
                    f"or a CIDR range: {error}"
                ) from None

    def has_name(self, name: str, port: int) -> bool:
        return (name, port) in self._names or (name, None) in self._names

    def has_name_or_parent(self, name: str, port: int) -> bool:
        labels = name.split(".")
        return any(self.has_name(".".join(labels[n:]), port) for n in range(len(labels)))

    def has_address(self, address: Address, port: int) -> bool:
        # An IPv4-mapped address reaches the same machine as the address inside it.
        inner = address.ipv4_mapped if isinstance(address, IPv6Address) else None
        return any(
            only_port in (None, port) and (address in network or (inner or address) in network)
            for network, only_port in self._networks
        )

    def _add(self, entry: str) -> None:
        if "/" in entry or literal(entry):
            self._networks.append((ip_network(entry), None))
            return
        host, port = split_authority(entry)
        if literal(host):
            self._networks.append((ip_network(host), port))
        else:
            self._names.add((host, port))
