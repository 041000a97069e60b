"""What is published is what arrives: through the gateway, the table and the queue."""

import codecs
import json
import random
import string

import pytest
from standardwebhooks import Webhook

from tests.e2e.checks import is_signed_with, verified_claims

TYPE = "document_updated"
LIMIT = 256 * 1024
AWKWARD = (
    '{"b":1,"a":2,"big":9007199254740993,"long":1234567890123456789012345678901234567890,'
    '"price":0.10,"tiny":1e-200,"huge":1E+400,"zero":-0.0,"city":"Łódź 🎉","nul":"\\u0000",'
    '"rare":"\u2028\u0085\ufffd\ufffe\uffff\U0010ffff\x7f","escaped":"\\ud83c\\udf89\\/","":{}}'
).encode()


def event(team, data, more=""):
    return f'{{"teamId":"{team}","type":"{TYPE}",{more}"data":'.encode() + data + b"}"


def publish(api, body, status=202, path="/v1/events", content_type="application/json"):
    return api.expect(status, "POST", path, content=body, headers={"Content-Type": content_type})


def test_one_event_reaches_three_formats_in_the_same_bytes_each_time(gateway, receiver, team):
    paths = {format: receiver.path(500, 200) for format in ("rakesign", "macaaw", "standard")}
    endpoints = {
        format: gateway.endpoint(team, receiver.url(path), [TYPE], format)
        for format, path in paths.items()
    }
    more = '"eventId":"evt_1","occurredAt":"2026-10-24T17:00:00+02:00",'
    assert publish(gateway, event(team, AWKWARD, more))["deliveries"] == 3
    for endpoint in endpoints.values():
        gateway.settled(endpoint)
        gateway.replay(endpoint, "evt_1")
    requests = {format: receiver.wait_for(path, 3) for format, path in paths.items()}

    at, name = b'"2026-10-24T15:00:00.000Z"', f'"{TYPE}"'.encode()
    assert {format: {one.body for one in sent} for format, sent in requests.items()} == {
        "rakesign": {
            b'{"eventId":"evt_1","type":%s,"occurredAt":%s,"data":%s}' % (name, at, AWKWARD)
        },
        "macaaw": {b'[{"event":%s,"data":%s}]' % (name, AWKWARD)},
        "standard": {b'{"type":%s,"timestamp":%s,"data":%s}' % (name, at, AWKWARD)},
    }
    for rakesign, macaaw, standard in zip(*requests.values(), strict=True):
        verified_claims(gateway, rakesign)
        assert is_signed_with(macaaw, endpoints["macaaw"]["secret"])
        Webhook(endpoints["standard"]["secret"]).verify(standard.body, dict(standard.headers))
    shown = gateway.request("GET", f"/v1/webhooks/{endpoints['standard']['id']}/events/evt_1")
    assert AWKWARD in shown.content


def test_data_of_exactly_the_limit_arrives_and_a_byte_more_is_refused(gateway, receiver, team):
    path = receiver.path()
    gateway.endpoint(team, receiver.url(path), [TYPE])
    # Noise, since the table holds data compressed.
    noise = random.Random(0).choices(string.ascii_letters + string.digits, k=LIMIT - 8)
    data = b'{"a":"%s"}' % "".join(noise).encode()
    publish(gateway, event(team, data.replace(b'"a"', b'"ab"', 1)), 413)
    publish(gateway, event(team, data))
    assert receiver.wait_for(path)[0].body.endswith(b'"data":' + data + b"}")


@pytest.mark.parametrize(
    ("data", "status", "cause"),
    [
        (b'{"a":NaN}', 400, "not JSON"),
        (b'{"a":"\\ud83c"}', 400, "surrogate"),
        (b'{"a":"caf\xe9"}', 400, "UTF-8"),
        (b'{"a":"\xed\xa0\x80"}', 400, "UTF-8"),
        (b'{"a":' + b"[" * 10_000 + b"]" * 10_000 + b"}", 422, "nested"),
    ],
    ids=["NaN", "half an emoji", "Latin-1", "encoded surrogate", "deep"],
)
def test_what_cannot_travel_is_refused_with_its_cause(gateway, team, data, status, cause):
    assert cause in publish(gateway, event(team, data), status)["detail"]


def test_request_as_people_send_it_is_the_clean_request(gateway, team):
    def body(at):
        return event(team, '{"city":"Łódź + %20"}'.encode(), f'"eventId":"e","occurredAt":"{at}",')

    clean = body("2026-10-24T15:00:00.000Z")
    first = publish(gateway, clean)
    # Under one id, any difference in content would be a 409.
    pretty = json.dumps(json.loads(clean), indent=2).replace("\n", "\r\n").encode()
    for variant in (codecs.BOM_UTF8 + clean, pretty, body("2026-10-24T10:00:00-05:00")):
        assert publish(gateway, variant) == first
    assert publish(gateway, clean, content_type="application/x-www-form-urlencoded") == first
    for path in ("/v1/events/", "/v1//events"):
        assert publish(gateway, clean, path=path) == first
    assert gateway.get("/v1/webhooks/", teamId=team)["items"] == []
