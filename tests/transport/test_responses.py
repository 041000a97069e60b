import gzip
import socket

import pytest

from tenterhook.model.wire import EXCERPT_BYTES
from tenterhook.transport.guard import Guard
from tenterhook.transport.sender import Sender
from tests.support.receiver import HANG, Answer
from tests.transport.network import SHORT_DEADLINE, drip, endless, post, raw

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
HINTS = b"HTTP/1.1 103 Early Hints\r\nRetry-After: 9\r\n\r\n"


@pytest.mark.parametrize("status", [200, 500])
def test_an_interim_status_is_never_the_result(sender, receiver, status):
    final = b"HTTP/1.1 %d X\r\nContent-Length: 2\r\n\r\nok" % status
    reply = sender.send(
        post(receiver.path(raw(HINTS + b"HTTP/1.1 100 Go\r\n\r\n" + HINTS + final)))
    )
    assert (reply.status, reply.excerpt, reply.retry_after) == (status, b"ok", None)


@pytest.mark.parametrize(
    "answer",
    [
        raw(HINTS, close=True),
        endless(b"", HINTS * 100),
        endless(b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 100),
        raw(b"SSH-2.0-OpenSSH\r\n", close=True),
        raw(b"HTTP/1.1 2000 OK\r\n\r\n", close=True),
    ],
)
def test_an_answer_with_no_final_status_is_a_connection_error(sender, receiver, answer):
    reply = sender.send(post(receiver.path(answer)))
    assert (reply.status, reply.error) == (None, "connection")


@pytest.mark.parametrize(
    "answer",
    [
        endless(OK + b"\r\n", b"x" * 65536),
        endless(OK + b"Content-Length: 99999999999999999999\r\n\r\n", b"x" * 65536),
        endless(CHUNKED, b"1000\r\n" + b"x" * 4096 + b"\r\n"),
    ],
)
def test_an_endless_body_is_cut_and_its_connection_dropped(sender, receiver, answer):
    path = receiver.path(answer, 202)
    reply = sender.send(post(path))
    assert (reply.status, reply.excerpt) == (200, b"x" * EXCERPT_BYTES)
    assert sender.send(post(path)).status == 202


def test_a_body_is_kept_as_sent_and_never_decompressed(sender, receiver):
    bomb = gzip.compress(bytes(5_000_000))
    reply = sender.send(post(receiver.path(Answer(200, {"Content-Encoding": "gzip"}, bomb))))
    assert (reply.status, reply.excerpt) == (200, bomb[:EXCERPT_BYTES])


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"Content-Length: 100\r\n\r\nshort",
        OK + b"Content-Length: many\r\n\r\n",
        OK + b"Header: value\r\n" * 200 + b"\r\n",
        OK + b"Location: \xff\xfe\r\nContent-Type: multipart/x; boundary*=\xff'\r\n\r\n",
        OK + b"Content-Type: multipart/x; boundary*=a; boundary*0=b\r\n\r\n",
        OK + b"Content-Type: multipart/x; boundary*=undefined''a\r\n\r\n",
        CHUNKED + b"not a size\r\n",
        CHUNKED + b"-5\r\nbody",
    ],
)
def test_a_status_counts_whatever_follows_it(sender, receiver, answer):
    reply = sender.send(post(receiver.path(raw(answer, close=True))))
    assert (reply.status, reply.error) == (200, None)


def test_bytes_after_an_answer_are_not_taken_for_the_next_one(sender, receiver):
    first = OK + b"Content-Length: 0\r\n\r\n"
    path = receiver.path(raw(first + first * 400), 500)
    assert [sender.send(post(path)).status for _ in range(2)] == [200, 500]


@pytest.mark.parametrize(
    ("answer", "status", "error"),
    [
        (HANG, None, "timeout"),
        (drip(b"HTTP/1.1 "), None, "timeout"),
        (drip(OK + b"Header: "), 200, None),
        (drip(OK + b"Content-Length: 5000\r\n\r\n"), 200, None),
    ],
    ids=["silence", "status line", "headers", "body"],
)
def test_a_slow_answer_is_cut_at_the_deadline(sender, receiver, answer, status, error):
    reply = sender.send(post(receiver.path(answer), timeout=SHORT_DEADLINE))
    assert (reply.status, reply.error) == (status, error)
    # Left alone, each would go on for a minute.
    assert SHORT_DEADLINE * 1000 <= reply.duration_ms < 20_000


@pytest.mark.parametrize(
    ("sent", "reported"),
    [("120", "120"), (" soon ", "soon"), ("", None), ("9" * 5000, "9" * 100)],
    ids=["seconds", "nonsense", "empty", "huge"],
)
def test_retry_after_is_passed_on_unjudged_but_bounded(sender, receiver, sent, reported):
    reply = sender.send(post(receiver.path(Answer(429, {"Retry-After": sent}))))
    assert (reply.status, reply.retry_after) == (429, reported)


def test_an_answer_given_without_reading_the_request_counts():
    ours, theirs = socket.socketpair()
    with theirs:
        theirs.sendall(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
    sender = Sender(Guard(["127.0.0.1"]), connector=lambda *_: ours)
    assert sender.send(post("/", url="http://127.0.0.1/")).status == 413
