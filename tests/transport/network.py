"""A made-up internet whose one live address leads to a receiver on loopback."""

import errno
import socket
import time

from tenterhook.model.wire import Post
from tenterhook.transport.dialer import tcp_connector
from tests.support.receiver import Answer

NAMES = ("hook.test", "other.test", "xn--bcher-kva.test")
PUBLIC = "93.184.215.14"
BODY = b'{"b":1,"a":2}'
#: Long enough for a loaded machine to finish what precedes the stall under test.
SHORT_DEADLINE = 1.0


class Network:
    def __init__(self, receiver):
        self.receiver = receiver
        self.answers = {name: [PUBLIC] for name in NAMES}
        self.failures = {}
        self.dialled = []
        self.now = 0.0

    def resolve(self, name):
        if name not in self.answers:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        return self.answers[name]

    def connect(self, address, port, seconds):
        self.dialled.append((address, port))
        if address in self.failures:
            raise self.failures[address]
        if address != PUBLIC:
            raise OSError(errno.ENETUNREACH, "no route")
        return tcp_connector("127.0.0.1", self.receiver.port, seconds)


def post(path, **changes):
    usual = {"url": f"https://hook.test{path}", "body": BODY, "headers": {}, "timeout": 20}
    return Post(**usual | changes)


def raw(data, close=False):
    return Answer(raw=lambda connection: connection.sendall(data), close=close)


def endless(start, piece, pause=0.0):
    """An answer that goes on until the sender hangs up, or else for about a minute."""

    def write(connection):
        connection.sendall(start)
        for _ in range(1200):
            connection.sendall(piece)
            time.sleep(pause)

    return Answer(raw=write, close=True)


def drip(start):
    return endless(start, b"x", pause=0.05)
