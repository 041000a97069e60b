"""Standard Webhooks, on the stack of a platform that has nothing to do with signatures."""

import json

import pytest
import standardwebhooks
import svix.webhooks

from tests.e2e.checks import JWKS, verified_claims
from tests.support.receiver import Answer
from tests.support.together import together

INVOICE = {"id": "in_1", "total": 1250}
VERIFIERS = [standardwebhooks.Webhook, svix.webhooks.Webhook]
REJECTED = (standardwebhooks.WebhookVerificationError, svix.webhooks.WebhookVerificationError)


@pytest.fixture(scope="module")
def api(make_stack, root_of):
    root = root_of(make_stack(Catalogs="", JwtIssuer="billing"))
    assert root.pages("/v1/event-types") == []
    schema = {"type": "object", "required": ["id"], "properties": {"total": {"type": "integer"}}}
    definition = {"scope": "invoices:read", "schema": schema, "example": INVOICE}
    root.expect(200, "PUT", "/v1/event-types/invoice.paid", definition)
    return root


@pytest.fixture
def customer(api, team):
    return api.principal(
        "integration", [team], ["webhooks:read", "webhooks:write", "invoices:read"]
    )


def register(customer, team, url, **fields):
    body = {"url": url, "teamId": team, "events": ["invoice.paid"], **fields}
    return customer.expect(201, "POST", "/v1/webhooks", body)


def test_first_requests_to_a_new_stack_agree_on_one_signing_key(api, customer, receiver, team):
    first, *others = together(3, lambda _: api.http.get(JWKS).json())
    assert len(first["keys"]) == 1 and others == [first, first]
    path = receiver.path()
    register(customer, team, receiver.url(path), format="rakesign")
    api.publish(team, "invoice.paid", INVOICE)
    assert verified_claims(api, receiver.wait_for(path)[0], "billing")["processingId"] == "in_1"


def test_published_libraries_verify_before_and_after_a_new_secret(api, customer, receiver, team):
    path = receiver.path()
    endpoint = register(customer, team, receiver.url(path))
    assert (endpoint["format"], endpoint["secret"][:6]) == ("standard", "whsec_")
    api.publish(team, "invoice.paid", INVOICE, eventId="evt_1", occurredAt="2026-10-24T15:00:00Z")
    (before,) = receiver.wait_for(path)
    new = customer.expect(200, "POST", f"/v1/webhooks/{endpoint['id']}/secret")["secret"]
    api.publish(team, "invoice.paid", INVOICE)
    _, during = receiver.wait_for(path, 2)

    assert before.headers["webhook-id"] == "evt_1"
    event = {"type": "invoice.paid", "timestamp": "2026-10-24T15:00:00.000Z", "data": INVOICE}
    assert before.body == json.dumps(event, separators=(",", ":")).encode()
    for verifier in VERIFIERS:
        verifier(endpoint["secret"]).verify(before.body, dict(before.headers))
        for secret in (endpoint["secret"], new):
            verifier(secret).verify(during.body, dict(during.headers))
        with pytest.raises(REJECTED):
            verifier(new).verify(before.body, dict(before.headers))


def test_only_the_platforms_own_types_exist_and_their_rules_hold(api, customer, receiver, team):
    assert [one["name"] for one in customer.pages("/v1/event-types")] == ["invoice.paid"]
    body = {"url": receiver.url("/"), "teamId": team, "events": ["document.completed"]}
    customer.expect(422, "POST", "/v1/webhooks", body)
    unscoped = api.principal("integration", [team], ["webhooks:write"])
    unscoped.expect(403, "POST", "/v1/webhooks", {**body, "events": ["invoice.paid"]})
    event = {"teamId": team, "type": "invoice.paid", "data": {"id": "in_1", "total": "12.50"}}
    assert api.expect(422, "POST", "/v1/events", event)["detail"].startswith("data.total:")


def test_redirect_fails_the_attempt_and_410_disables(api, customer, receiver, team):
    target = receiver.path()
    path = receiver.path(Answer(307, {"Location": target}, b"moved"), 410)
    endpoint = register(customer, team, receiver.url(path))
    api.publish(team, "invoice.paid", INVOICE, eventId="evt_1")
    assert [(one["status"], one["reason"]) for one in customer.settled(endpoint)] == [
        ("failed", "gone")
    ]
    route = f"/v1/webhooks/{endpoint['id']}"
    assert customer.get(route).items() >= {"disabled": True, "disabledReason": "gone"}.items()
    (delivery,) = customer.get(f"{route}/events/evt_1")["deliveries"]
    answers = [(one["responseStatus"], one["responseExcerpt"]) for one in delivery["attempts"]]
    assert answers == [(307, "moved"), (410, "")]
    assert receiver.requests(target) == []


def test_test_event_is_signed_and_in_the_history(customer, receiver, team):
    path = receiver.path()
    endpoint = register(customer, team, receiver.url(path))
    queued = customer.expect(202, "POST", f"/v1/webhooks/{endpoint['id']}/test")
    (delivery,) = customer.settled(endpoint)
    assert (delivery["eventId"], delivery["type"]) == (queued["eventId"], "test")
    (request,) = receiver.requests(path)
    event = standardwebhooks.Webhook(endpoint["secret"]).verify(request.body, dict(request.headers))
    assert event["data"] == {"endpointId": endpoint["id"], "sandbox": False}
