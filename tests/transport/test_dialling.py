import errno
import socket
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import trustme

from tenterhook.transport.guard import Guard
from tenterhook.transport.sender import Sender
from tests.support.receiver import Answer, Receiver
from tests.transport.network import PUBLIC, SHORT_DEADLINE, post


@pytest.mark.parametrize("answers", [["10.0.0.1"], [PUBLIC, "169.254.169.254"]])
def test_a_name_that_turns_private_is_blocked_with_no_connection(
    sender, receiver, network, answers
):
    path = receiver.path(Answer(headers={"Connection": "close"}))
    assert sender.send(post(path)).status == 200
    network.answers["hook.test"] = answers
    assert sender.send(post(path)).error == "blocked"
    assert network.dialled == [(PUBLIC, 443)]


def test_the_address_that_was_checked_is_the_one_dialled(network, authority_file):
    answers = iter([[PUBLIC], ["10.0.0.1"]])
    sender = Sender(Guard(resolver=lambda _: next(answers)), authority_file, network.connect)
    assert sender.send(post("/")).status == 200
    assert network.dialled == [(PUBLIC, 443)]


def test_a_failed_look_up_is_not_blocked_and_not_remembered(sender, network):
    del network.answers["hook.test"]
    assert sender.send(post("/")).error == "dns"
    network.answers["hook.test"] = [PUBLIC]
    assert sender.send(post("/")).status == 200


def test_a_look_up_that_hangs_is_cut_at_the_deadline(network):
    released = threading.Event()
    guard = Guard(resolver=lambda _: released.wait(60) and [PUBLIC])
    reply = Sender(guard, connector=network.connect).send(post("/", timeout=0.2))
    released.set()
    assert (reply.error, reply.detail) == ("dns", "the name look-up took too long")


@pytest.mark.parametrize("dead", ["2606:4700::1", "93.184.215.15"])
@pytest.mark.parametrize("failure", [OSError(errno.ENETUNREACH, "no route"), TimeoutError()])
def test_an_unreachable_first_answer_does_not_fail_the_post(sender, network, dead, failure):
    network.answers["hook.test"] = [dead, PUBLIC]
    network.failures[dead] = failure
    assert sender.send(post("/")).status == 200


def test_a_silent_address_leaves_time_for_the_next():
    granted = []

    def connect(address, port, seconds):
        granted.append(seconds)
        raise TimeoutError

    guard = Guard(resolver=lambda _: ["2606:4700::1", PUBLIC])
    assert Sender(guard, connector=connect).send(post("/", timeout=4)).error == "timeout"
    assert len(granted) == 2
    assert granted[0] <= 2


def test_a_refused_connection_says_so(sender, network):
    network.failures[PUBLIC] = ConnectionRefusedError()
    reply = sender.send(post("/"))
    assert (reply.error, reply.detail) == ("connection", "the connection was refused")


def self_signed(_):
    stranger = trustme.CA()
    return trustme.LeafCert(stranger.private_key_pem.bytes(), stranger.cert_pem.bytes(), [])


def expired(authority):
    start, end = datetime(2020, 1, 1, tzinfo=UTC), datetime(2021, 1, 1, tzinfo=UTC)
    return authority.issue_cert("hook.test", not_before=start, not_after=end)


def incomplete(authority):
    leaf = authority.create_child_ca().issue_cert("hook.test")
    return trustme.LeafCert(leaf.private_key_pem.bytes(), leaf.cert_chain_pems[0].bytes(), [])


@pytest.mark.parametrize(
    ("issue", "cause"),
    [
        (self_signed, "is self-signed"),
        (expired, "has expired"),
        (incomplete, "chain is incomplete"),
        (lambda authority: authority.issue_cert("other.test"), "another host name"),
    ],
)
def test_a_bad_certificate_fails_and_says_which_fault(sender, network, authority, issue, cause):
    with Receiver(authority, certificate=issue(authority)) as network.receiver:
        reply = sender.send(post("/"))
        assert network.receiver.requests("/") == []
    assert reply.error == "tls"
    assert cause in reply.detail


def test_a_private_authority_is_not_trusted_unless_named(network):
    sender = Sender(Guard(resolver=network.resolve), connector=network.connect)
    assert sender.send(post("/")).error == "tls"


def test_a_handshake_that_drips_is_cut_at_the_deadline():
    ours, theirs = socket.socketpair()

    def drip():
        with theirs, suppress(OSError):
            # Announces a handshake record of 512 bytes.
            for byte in b"\x16\x03\x03\x02\x00" + bytes(512):
                theirs.send(bytes([byte]))
                time.sleep(0.05)

    threading.Thread(target=drip, daemon=True).start()
    sender = Sender(Guard(resolver=lambda _: [PUBLIC]), connector=lambda *_: ours)
    assert sender.send(post("/", timeout=SHORT_DEADLINE)).error == "timeout"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("secure", [True, False])
def test_the_real_resolver_and_connector_reach_an_allowed_receiver(
    authority, authority_file, host, secure
):
    with Receiver(authority if secure else None) as local:
        sender = Sender(Guard([f"{host}:{local.port}"]), authority_file)
        assert sender.send(post("", url=local.url("/", host))).status == 200


def test_a_missing_authority_file_is_our_fault(network, tmp_path):
    with pytest.raises(RuntimeError, match=r"gone\.pem"):
        Sender(Guard(resolver=network.resolve), tmp_path / "gone.pem", network.connect)


@pytest.mark.parametrize("stage", ["look-up", "connection"])
def test_running_out_of_descriptors_is_our_fault(network, stage):
    def exhausted(*_):
        raise OSError(errno.EMFILE, "too many open files")

    guard = Guard(resolver=exhausted if stage == "look-up" else network.resolve)
    with pytest.raises(OSError, match="too many open files"):
        Sender(guard, connector=exhausted).send(post("/"))
