"""A receiver on 127.0.0.1 that hands each request to the main thread, and sends back its answer."""

import queue
import ssl
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from tenterhook_cli.failures import Failure

#: Above the largest request that the stack sends.
_LARGEST_BODY = 8 * 1024 * 1024
#: Longer than the stack waits for an answer.
_PATIENCE_SECONDS = 40


@dataclass(frozen=True)
class Arrival:
    query: str
    headers: dict[str, str]
    body: bytes
    reply: Future[tuple[int, bytes]] = field(default_factory=Future)
    replied: threading.Event = field(default_factory=threading.Event)

    def answer(self, status: int, body: bytes = b"") -> None:
        """Returns once the answer has left, so the command may end straight afterwards."""
        self.reply.set_result((status, body))
        self.replied.wait(_PATIENCE_SECONDS)


class Receiver(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}/webhooks"
        self.arrivals: queue.Queue[Arrival] = queue.Queue()

    def next(self, seconds: float | None = None) -> Arrival:
        try:
            return self.arrivals.get(timeout=seconds)
        except queue.Empty:
            raise Failure(f"no delivery arrived within {seconds} s.") from None


@contextmanager
def receiver(port: int = 0, tls: ssl.SSLContext | None = None) -> Iterator[Receiver]:
    try:
        server = Receiver(port, tls)
    except OSError as error:
        raise Failure(f"cannot listen on 127.0.0.1:{port}: {error.strerror}.") from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Receiver
    timeout = _PATIENCE_SECONDS

    def handle(self) -> None:
        # A sender that gives up or refuses the certificate records that in its own history.
        with suppress(OSError):
            super().handle()

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and len(length) < 10 and int(length) <= _LARGEST_BODY):
            self.send_error(400, "Content-Length is missing or too large")
            return
        query = self.path.partition("?")[2]
        arrival = Arrival(query, dict(self.headers), self.rfile.read(int(length)))
        self.server.arrivals.put(arrival)
        try:
            status, body = arrival.reply.result(_PATIENCE_SECONDS)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        finally:
            arrival.replied.set()

    def log_message(self, format: str, *args: Any) -> None:
        """The command prints each delivery itself."""
