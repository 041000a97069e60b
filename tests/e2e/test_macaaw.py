"""Macaaw's specification, through the deployed template and a real receiver."""

import json
import re
from itertools import pairwise

from tests.e2e.checks import after, is_signed_with
from tests.support.receiver import Answer
from tests.support.stack import eventually
from tests.support.together import together

SUBSCRIPTIONS, HISTORY = "/public/v1/webhook-subscriptions", "/public/v1/webhook-events"
TRIGGER = "document_state_changed"
TRIGGERS = [
    TRIGGER, "recipient_completed", "document_completed_pdf_ready", "document_updated",
    "document_deleted", "document_creation_failed", "task_completed", "task_failed",
]  # fmt: skip
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z"


def subscribe(caller, url, status=201, **fields):
    body = {"name": "CRM sync", "url": url, "triggers": [TRIGGER], "active": True, **fields}
    headers = {"Authorization": f"API-Key {caller.key}"}
    return caller.expect(status, "POST", SUBSCRIPTIONS, body, headers=headers)


def finished(caller, count=1, **filters):
    def done():
        items = caller.get(HISTORY, **filters)["items"]
        return len(items) == count and all(one["status"] != "pending" for one in items) and items

    return eventually(done, 60)


def test_subscription_has_the_specified_fields_and_shows_its_key_once(integration, receiver):
    made = subscribe(integration, receiver.url("/hooks"))
    assert list(made.items())[1:7] == [
        ("name", "CRM sync"),
        ("url", receiver.url("/hooks")),
        ("triggers", [TRIGGER]),
        ("active", True),
        ("sandbox", False),
        ("deactivated_reason", None),
    ]
    assert list(made)[7:] == ["date_created", "date_modified", "shared_key"]
    assert re.fullmatch(TIME, made["date_created"])
    assert made.pop("shared_key").startswith("whsk_")
    route = f"{SUBSCRIPTIONS}/{made['uuid']}"
    assert integration.get(route) == made
    assert integration.get(SUBSCRIPTIONS) == {"items": [made]}

    changed = integration.expect(200, "PATCH", route, {"triggers": ["task_failed"], "name": "New"})
    assert (changed["triggers"], changed["name"]) == (["task_failed"], "New")
    assert changed["date_modified"] > changed["date_created"] == made["date_created"]
    integration.expect(204, "DELETE", route)
    integration.expect(404, "GET", route)


def test_each_trigger_arrives_in_a_signed_array(api, integration, receiver, team):
    path = receiver.path()
    key = subscribe(integration, receiver.url(path) + "?t=%41+b&x#f", triggers=TRIGGERS)[
        "shared_key"
    ]
    data = {"id": None, "name": "Ana's", "status": "document.error", "error": {"code": "damaged"}}
    events = [{"teamId": team, "type": trigger, "data": data} for trigger in TRIGGERS]
    api.expect(202, "POST", "/v1/events/batch", {"events": events})
    assert {one["status"] for one in finished(integration, 8)} == {"succeeded"}

    requests = receiver.requests(path)
    items = [item for request in requests for item in request.json()]
    assert sorted(items, key=lambda item: item["event"]) == [
        {"event": trigger, "data": data} for trigger in sorted(TRIGGERS)
    ]
    for request in requests:
        assert re.fullmatch(r"t=%41\+b&x&signature=[0-9a-f]{64}", request.query)
        assert is_signed_with(request, key)
        assert request.headers["User-Agent"] == "Macaaw-Webhooks/1"
        assert request.headers["Content-Type"] == "application/json"


def test_live_and_sandbox_are_kept_apart(api, integration, receiver, team):
    live, sandbox = receiver.path(), receiver.path()
    subscribe(integration, receiver.url(live))
    subscribe(integration, receiver.url(sandbox), sandbox=True)
    api.publish(team, TRIGGER, {"id": "real"})
    api.publish(team, TRIGGER, {"id": "trial"}, sandbox=True)
    finished(integration, 2)
    for path, id in ((live, "real"), (sandbox, "trial")):
        (request,) = receiver.requests(path)
        assert request.json() == [{"event": TRIGGER, "data": {"id": id}}]


def test_regenerated_key_signs_even_the_retry_that_was_waiting(api, integration, receiver, team):
    path, keys = receiver.path(), []
    made = subscribe(integration, receiver.url(path))
    regenerate = f"{SUBSCRIPTIONS}/{made['uuid']}/shared-key"
    receiver.script(
        path, after(lambda: keys.append(integration.expect(200, "POST", regenerate)), 500), 200
    )
    api.publish(team, TRIGGER)
    first, retry = receiver.wait_for(path, 2)
    assert is_signed_with(first, made["shared_key"])
    assert is_signed_with(retry, keys[0]["shared_key"])
    assert not is_signed_with(retry, made["shared_key"])


def test_status_below_400_succeeds_and_no_redirect_is_followed(api, integration, receiver, team):
    target = receiver.path()
    for status in (302, 307, 399):
        subscribe(integration, receiver.url(receiver.path(Answer(status, {"Location": target}))))
    api.publish(team, TRIGGER)
    outcomes = sorted((one["http_status"], one["status"]) for one in finished(integration, 3))
    assert outcomes == [(302, "succeeded"), (307, "succeeded"), (399, "succeeded")]
    assert receiver.requests(target) == []


def test_three_retries_end_in_failed_and_a_resend_starts_again(api, integration, receiver, team):
    answer = Answer(400, body=b"x" * 511 + "é, and more".encode())
    path = receiver.path(500, 503, 404, answer, 200)
    uuid = subscribe(integration, receiver.url(path))["uuid"]
    api.publish(team, TRIGGER)
    receiver.wait_for(path, 4, timeout=90)
    (failed,) = finished(integration, subscription=uuid, status="failed", page="")
    expected = {"subscription": uuid, "event": TRIGGER, "attempts": 4, "http_status": 400}
    assert failed.items() >= {**expected, "response_excerpt": "x" * 511}.items()
    assert re.fullmatch(TIME, failed["date_created"])
    times = [request.arrived_at for request in receiver.requests(path)]
    gaps = [later - earlier for earlier, later in pairwise(times)]
    assert all(gap >= wait / 1000 for gap, wait in zip(gaps, (60, 600, 3600), strict=True))

    integration.expect(202, "POST", f"{HISTORY}/{failed['id']}/resend")
    assert [one["status"] for one in finished(integration, 2)] == ["succeeded", "failed"]


def test_410_switches_the_subscription_off_until_it_is_turned_on(api, integration, receiver, team):
    path = receiver.path(410, 200)
    route = f"{SUBSCRIPTIONS}/{subscribe(integration, receiver.url(path))['uuid']}"
    api.publish(team, TRIGGER)
    (gone,) = finished(integration)
    assert (gone["status"], gone["attempts"], gone["http_status"]) == ("failed", 1, 410)
    off = integration.get(route)
    assert (off["active"], off["deactivated_reason"]) == (False, "gone")
    assert api.publish(team, TRIGGER)["deliveries"] == 0
    integration.expect(409, "POST", f"{HISTORY}/{gone['id']}/resend")

    on = integration.expect(200, "PATCH", route, {"active": True})
    assert (on["active"], on["deactivated_reason"]) == (True, None)
    api.publish(team, TRIGGER)
    assert finished(integration, 2)[0]["status"] == "succeeded"


def test_test_event_is_a_normal_signed_delivery(integration, receiver):
    path = receiver.path()
    made = subscribe(integration, receiver.url(path), sandbox=True)
    integration.expect(202, "POST", f"{SUBSCRIPTIONS}/{made['uuid']}/test")
    assert finished(integration)[0]["event"] == "test"
    (request,) = receiver.requests(path)
    assert is_signed_with(request, made["shared_key"])
    created = request.json()[0]["data"]["date_created"]
    subscription = {"uuid": made["uuid"], "name": "CRM sync"}
    data = {"subscription": subscription, "sandbox": True, "date_created": created}
    assert json.dumps(request.json()) == json.dumps([{"event": "test", "data": data}])
    assert re.fullmatch(TIME, created)


def test_workspace_stops_at_twenty_subscriptions_under_concurrent_requests(integration, receiver):
    body = {"url": receiver.url("/"), "triggers": [TRIGGER]}
    made = [subscribe(integration, body["url"]) for _ in range(18)]
    answers = together(5, lambda _: integration.request("POST", SUBSCRIPTIONS, body))
    assert sorted(answer.status_code for answer in answers) == [201, 201, 409, 409, 409]
    assert len(integration.get(SUBSCRIPTIONS)["items"]) == 20
    integration.expect(204, "DELETE", f"{SUBSCRIPTIONS}/{made[0]['uuid']}")
    subscribe(integration, body["url"])
