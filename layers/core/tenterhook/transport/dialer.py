"""New connections, each to an address that the guard has just checked."""

import socket
import ssl
from collections.abc import Callable
from pathlib import Path

import certifi
from urllib3.util import create_urllib3_context

from tenterhook.transport.addresses import Address
from tenterhook.transport.deadline import Deadline
from tenterhook.transport.faults import is_ours
from tenterhook.transport.guard import Guard
from tenterhook.transport.urls import Origin

#: Opens a TCP connection to an address and a port within some seconds, or raises `OSError`.
Connector = Callable[[str, int, float], socket.socket]

#: How long one address may stay silent while another is still untried.
_SECONDS_AN_ADDRESS = 3.0


def tcp_connector(address: str, port: int, seconds: float) -> socket.socket:
    connection = socket.create_connection((address, port), seconds)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


class Dialer:
    def __init__(self, guard: Guard, ca_file: Path | None, connector: Connector) -> None:
        self._guard = guard
        self._connector = connector
        # Loading the authorities costs more than several handshakes, so it is done once.
        self._context = _tls_context(ca_file)

    def dial(self, origin: Origin, deadline: Deadline) -> socket.socket:
        """Connect by address, so that no second look-up can give another answer."""
        addresses = self._guard.addresses(origin, deadline.left())
        if origin.scheme == "http":
            return self._connect(addresses, origin.port, deadline)
        # Wrapping takes the descriptor over, so `with` closes it only if that is not reached.
        with self._connect(addresses, origin.port, deadline) as plain:
            # Python holds the whole handshake to one timeout.
            plain.settimeout(deadline.left())
            return self._context.wrap_socket(plain, server_hostname=origin.host)

    def _connect(self, addresses: list[Address], port: int, deadline: Deadline) -> socket.socket:
        # IPv4 goes first: Lambda has no IPv6 route outside a VPC.
        *others, last = sorted(addresses, key=lambda address: address.version)
        for address in others:
            seconds = min(deadline.left() / 2, _SECONDS_AN_ADDRESS)
            try:
                return self._connector(str(address), port, seconds)
            except OSError as error:
                if is_ours(error):
                    raise
        return self._connector(str(last), port, deadline.left())


def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    context = create_urllib3_context()
    # Set on Python 3.13 only, where it refuses private authorities that other clients accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["http/1.1"])
    for path in filter(None, [certifi.where(), ca_file]):
        try:
            context.load_verify_locations(path)
        except OSError as error:
            # Not an `OSError`, which would be recorded against the receiver.
            raise RuntimeError(f"cannot load the authorities in {path}: {error}") from error
    return context
