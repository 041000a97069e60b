"""The shortest way through a stack, for tests that are about how it got there."""

import uuid

import httpx

EVENT_TYPE = "deploy.checked"


def call(stack, method, path, body=None):
    headers = {"Authorization": f"Bearer {stack.root_key}"}
    return httpx.request(method, stack.url + path, json=body, headers=headers, timeout=60)


def register(stack, url, **fields):
    """A new team's endpoint."""
    call(stack, "PUT", f"/v1/event-types/{EVENT_TYPE}", {}).raise_for_status()
    body = {"url": url, "teamId": uuid.uuid4().hex, "events": [EVENT_TYPE], **fields}
    return call(stack, "POST", "/v1/webhooks", body).raise_for_status().json()


def publish(stack, endpoint):
    """The id of a new event for the endpoint's team."""
    event = {"teamId": endpoint["teamId"], "type": EVENT_TYPE, "data": {}}
    return call(stack, "POST", "/v1/events", event).raise_for_status().json()["eventId"]


def assert_delivers(stack, receiver):
    path = receiver.path()
    event_id = publish(stack, register(stack, receiver.url(path)))
    assert receiver.wait_for(path)[0].headers["webhook-id"] == event_id


def assert_serves_portal(stack):
    """Its scripts and styles are not Python, so a build could leave them out."""
    page = call(stack, "GET", "/portal").raise_for_status().text
    assert 'modules["app.js"]' in page
    assert ".masthead" in page
