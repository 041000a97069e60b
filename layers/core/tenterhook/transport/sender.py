"""Send a POST, follow its redirects and say how it ended."""

import socket
import time
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path

from tenterhook.model.wire import LONGEST_POST_SECONDS, Post, Reply
from tenterhook.transport import request, urls
from tenterhook.transport.deadline import Deadline
from tenterhook.transport.dialer import Connector, Dialer, tcp_connector
from tenterhook.transport.exchange import Answer, exchange
from tenterhook.transport.faults import Fault, explain, is_ours
from tenterhook.transport.guard import Guard
from tenterhook.transport.pool import Pool
from tenterhook.transport.urls import Origin, UrlRefused

_REDIRECTS = frozenset({301, 302, 303, 307, 308})


class Sender:
    """Safe to share between threads. It logs nothing, so no URL can reach a log from here.

    `clock` ages idle connections. It is the wall clock, which counts a frozen sandbox's time.
    """

    def __init__(
        self,
        guard: Guard,
        ca_file: Path | None = None,
        connector: Connector = tcp_connector,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._dialer = Dialer(guard, ca_file, connector)
        self._pool = Pool(clock)

    def send(self, post: Post) -> Reply:
        """Raises only for a fault of ours, such as having no descriptor or thread left."""
        started = time.monotonic()
        try:
            answer = self._follow(post)
        except Fault as error:
            fault = error
        except UrlRefused as error:
            fault = Fault("blocked", str(error))
        except (OSError, HTTPException) as error:
            if is_ours(error):
                raise
            fault = explain(error)
        else:
            return Reply(
                status=answer.status,
                excerpt=answer.excerpt,
                retry_after=answer.retry_after,
                duration_ms=_milliseconds_since(started),
            )
        duration_ms = _milliseconds_since(started)
        return Reply(error=fault.code, detail=fault.detail, duration_ms=duration_ms)

    def close(self) -> None:
        """Close the idle connections."""
        self._pool.close()

    def _follow(self, post: Post) -> Answer:
        overall = Deadline(LONGEST_POST_SECONDS)
        url, own_headers = urls.parse(post.url), post.origin_headers
        redirects = 0
        while True:
            message = request.encode(url, post.body, post.headers, own_headers)
            answer = self._hop(url.origin, message, Deadline(min(post.timeout, overall.left())))
            if not (post.max_redirects and answer.status in _REDIRECTS and answer.location):
                return answer
            if redirects == post.max_redirects:
                raise Fault("too_many_redirects", f"more than {redirects} redirects")
            redirects += 1
            previous, url = url, urls.follow(url, answer.location)
            # They stay off even if a later hop comes back, since a stranger chose that path.
            if url.origin != previous.origin:
                own_headers = {}

    def _hop(self, origin: Origin, message: bytes, deadline: Deadline) -> Answer:
        if connection := self._pool.take(origin):
            try:
                return self._use(connection, origin, message, deadline)
            except OSError as error:
                # It may have died while idle, which is no fault of the receiver. If it timed
                # out instead, no time is left and the dial below ends before it begins.
                if is_ours(error):
                    raise
        return self._use(self._dialer.dial(origin, deadline), origin, message, deadline)

    def _use(
        self, connection: socket.socket, origin: Origin, message: bytes, deadline: Deadline
    ) -> Answer:
        try:
            answer = exchange(connection, message, deadline)
        except BaseException:
            connection.close()
            raise
        if answer.reusable:
            self._pool.keep(origin, connection)
        else:
            connection.close()
        return answer


def _milliseconds_since(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
