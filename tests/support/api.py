"""The API as tests call it: plain HTTP, with the status checked."""

import uuid
from contextlib import contextmanager

import httpx

from tests.support.stack import eventually

ALL_SCOPES = ["webhooks:read", "webhooks:write", "*:read"]


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:10]}"


@contextmanager
def root_api(stack):
    """A deployed stack's API, as its root key sees it."""
    with httpx.Client(base_url=stack.url, trust_env=False, timeout=60) as http:
        yield Api(http, stack.root_key)


class Api:
    """One key's view of a service. `http` is an httpx client whose base URL is the API's."""

    def __init__(self, http: httpx.Client, key, id=None):
        self.http, self.key, self.id = http, key, id

    def request(self, method, path, body=None, *, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.key}", **(headers or {})}
        return self.http.request(method, path, json=body, headers=headers, **options)

    def expect(self, status, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        assert response.status_code == status, f"{method} {path}: {response.text}"
        if status >= 400:
            assert response.headers["content-type"] == "application/problem+json"
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.expect(200, "GET", path, params=params)

    def pages(self, path, **params):
        """Every item of a list."""
        items = []
        for _ in range(10_000):
            page = self.get(path, **params)
            items += page["items"]
            if not page["nextCursor"]:
                return items
            params["cursor"] = page["nextCursor"]
        raise AssertionError("the list does not end")

    def principal(self, role, teams, scopes=ALL_SCOPES):
        """A new principal's view."""
        body = {"name": role, "role": role, "teamIds": teams, "scopes": scopes}
        made = self.expect(201, "POST", "/v1/principals", body)
        return Api(self.http, made["apiKey"], made["id"])

    def endpoint(self, team, url, events=("document.completed",), format="rakesign", **fields):
        body = {"teamId": team, "url": url, "events": list(events), "format": format, **fields}
        return self.expect(201, "POST", "/v1/webhooks", body)

    def change(self, endpoint, **fields):
        return self.expect(200, "PATCH", f"/v1/webhooks/{endpoint['id']}", fields)

    def publish(self, team, type="document.completed", data=None, **fields):
        data = {"documentId": "doc-1"} if data is None else data
        return self.expect(
            202, "POST", "/v1/events", {"teamId": team, "type": type, "data": data, **fields}
        )

    def replay(self, endpoint, event_id, key=None, status=202):
        path = f"/v1/webhooks/{endpoint['id']}/deliveries/{event_id}/replay"
        return self.expect(status, "POST", path, headers={"Idempotency-Key": key} if key else None)

    def deliveries(self, endpoint, **filters):
        return self.pages(f"/v1/webhooks/{endpoint['id']}/events", **filters)

    def attempts(self, endpoint, **params):
        return self.pages(f"/v1/webhooks/{endpoint['id']}/deliveries", **params)

    def settled(self, endpoint, count=1, timeout=60):
        """The endpoint's deliveries, once there are `count` and none is pending."""

        def done():
            found = self.deliveries(endpoint)
            return len(found) >= count and all(d["status"] != "pending" for d in found) and found

        return eventually(done, timeout)
