from itertools import pairwise

import pytest

from tenterhook.transport import sender as sender_module
from tests.support.receiver import HANG, Answer
from tests.transport.network import BODY, PUBLIC, SHORT_DEADLINE, post


def to(location, status=302, delay=0):
    return Answer(status, {"Location": location}, delay=delay)


def chain(receiver, hops):
    paths = [receiver.path() for _ in range(hops + 1)]
    for path, following in pairwise(paths):
        receiver.script(path, to(following))
    return paths


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_repeats_the_post_and_its_body(sender, receiver, status):
    end = receiver.path()
    reply = sender.send(post(receiver.path(to(end, status)), max_redirects=5))
    [request] = receiver.requests(end)
    assert (reply.status, request.method, request.body) == (200, "POST", BODY)


@pytest.mark.parametrize(
    "location",
    [
        "https://169.254.169.254/",
        "//[::1]/",
        "https://0x7f.1/",
        "https://private.test/",
        "http://hook.test/",
        "https://user:pass@hook.test/",
        "file:///etc/hosts",
        "https://[",
    ],
)
def test_a_hop_to_a_refused_url_is_blocked_with_no_connection(sender, receiver, network, location):
    network.answers["private.test"] = ["10.0.0.1"]
    reply = sender.send(post(receiver.path(to(location)), max_redirects=5))
    assert (reply.status, reply.error) == (None, "blocked")
    assert network.dialled == [(PUBLIC, 443)]


def test_five_hops_are_followed(sender, receiver):
    assert sender.send(post(chain(receiver, 5)[0], max_redirects=5)).status == 200


def test_a_sixth_hop_is_not(sender, receiver):
    paths = chain(receiver, 6)
    assert sender.send(post(paths[0], max_redirects=5)).error == "too_many_redirects"
    assert receiver.requests(paths[-1]) == []


def test_a_loop_ends(sender, receiver):
    path = receiver.path(to("?again"))
    assert sender.send(post(path, max_redirects=5)).error == "too_many_redirects"
    assert len(receiver.requests(path)) == 6


@pytest.mark.parametrize(
    ("answer", "max_redirects"), [(Answer(302), 5), (to(""), 5), (to("/", 300), 5), (to("/"), 0)]
)
def test_a_redirect_that_is_not_followed_is_the_result(sender, receiver, answer, max_redirects):
    reply = sender.send(post(receiver.path(answer), max_redirects=max_redirects))
    assert (reply.status, reply.error) == (answer.status, None)


def test_a_location_in_utf8_is_followed_as_written(sender, receiver):
    end = receiver.path()
    location = f"{end}?q=voilà".encode().decode("latin-1")
    sender.send(post(receiver.path(to(location)), max_redirects=5))
    assert receiver.requests(end)[0].params == {"q": "voilà"}


@pytest.mark.parametrize("elsewhere", ["other.test", "hook.test:8443"])
def test_the_endpoints_headers_stop_at_another_origin_but_the_signature_goes_on(
    sender, receiver, elsewhere
):
    back = receiver.path()
    away = receiver.path(to(f"https://hook.test{back}"))
    home = receiver.path(to(f"https://{elsewhere}{away}"))
    start = receiver.path(to(f"https://HOOK.test:443{home}"))
    sender.send(post(start, headers={"Sig": "s"}, origin_headers={"Own": "o"}, max_redirects=5))
    seen = [receiver.requests(path)[0].headers for path in (start, home, away, back)]
    assert [headers["Own"] for headers in seen] == ["o", "o", None, None]
    assert [headers["Sig"] for headers in seen] == ["s"] * 4


def test_each_hop_has_a_deadline_of_its_own(sender, receiver):
    start = receiver.path(to(receiver.path(HANG), delay=0.2))
    reply = sender.send(post(start, timeout=SHORT_DEADLINE, max_redirects=5))
    assert reply.error == "timeout"
    assert reply.duration_ms >= SHORT_DEADLINE * 1000 + 200


def test_all_hops_together_have_a_deadline_too(sender, receiver, monkeypatch):
    monkeypatch.setattr(sender_module, "LONGEST_POST_SECONDS", 0.3)
    start = receiver.path(to("?again", delay=0.2))
    assert sender.send(post(start, max_redirects=5)).error == "timeout"
