"""Event types and their schemas."""

import pytest

ROUTE = "/v1/event-types/own"


def draft(name):
    return {"$schema": f"http://json-schema.org/{name}"}


def publish(scene, status, data):
    return scene.root.expect(
        status, "POST", "/v1/events", {"teamId": "t", "type": "own", "data": data}
    )


def test_catalogs_load_the_specifications_types_with_their_scopes(world):
    scopes = [one["scope"] for one in world.root.pages("/v1/event-types", limit=5)]
    counts = {scope: scopes.count(scope) for scope in scopes}
    assert counts == {"documents:read": 10 + 6, "delegations:read": 5, "tasks:read": 2}


def test_subscribed_type_is_rescoped_only_by_force_and_then_at_once(world):
    world.root.expect(200, "PUT", ROUTE, {"scope": "a:read"})
    owner = world.root.principal("integration", ["acme"], ["webhooks:write", "a:read"])
    endpoint = owner.endpoint("acme", world.receiver.url(), ["own"])
    world.root.publish("acme", "own")
    world.root.expect(200, "PUT", ROUTE, {"scope": "a:read", "description": "Still the same."})
    for rescoped in ({"scope": "b:read"}, {}):
        assert world.root.expect(409, "PUT", ROUTE, rescoped)["code"] == "type_subscribed"
    world.root.expect(200, "PUT", f"{ROUTE}?force=true", {"scope": "b:read"})
    world.settle()
    assert world.root.deliveries(endpoint)[0]["reason"] == "access_revoked"


def test_type_of_a_catalog_can_be_deleted_and_test_is_reserved(world):
    world.root.expect(204, "DELETE", "/v1/event-types/task_failed")
    world.root.expect(404, "DELETE", "/v1/event-types/task_failed")
    assert "task_failed" not in [one["name"] for one in world.root.pages("/v1/event-types")]
    world.root.expect(422, "PUT", "/v1/event-types/test", {})
    world.root.expect(422, "POST", "/v1/events", {"teamId": "t", "type": "test", "data": {}})


@pytest.mark.parametrize(
    ("header", "rule", "good", "bad"),
    [
        ({}, {"multipleOf": 0.01}, 19.99, 19.999),
        ({}, {"type": "integer"}, 2.0, 2.5),
        ({"$defs": {"n": {"items": {"$ref": "#/$defs/n"}, "type": "array"}}},
         {"$ref": "#/$defs/n"}, [[]], [[1]]),
        (draft("schema#"), {"prefixItems": [{"type": "string"}]}, ["a"], [1]),
        (draft("draft-07/schema#"), {"items": [{"type": "string"}]}, ["a", 1], [1]),
        (draft("draft-04/schema"), {"minimum": 0, "exclusiveMinimum": True}, 1, 0),
    ],
)  # fmt: skip
def test_data_is_checked_by_the_schemas_own_draft(scene, header, rule, good, bad):
    scene.root.expect(200, "PUT", ROUTE, {"schema": {**header, "properties": {"a": rule}}})
    publish(scene, 202, {"a": good})
    assert publish(scene, 422, {"a": bad})["detail"].startswith("data.a")


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "text"},
        {"pattern": "("},
        {"pattern": "a{99999999999999999999}"},
        {**draft("draft-04/schema#"), "patternProperties": {"(": {}}},
        draft("draft-03/schema#"),
        {"$schema": 7},
        {"$ref": "https://schemas.invalid/order.json"},
        {"$ref": "#/$defs/missing"},
        {"$dynamicRef": "#missing"},
        {"$ref": "#/required", "required": ["a"]},
        {"$ref": "#/minimum/a", "minimum": 1},
        {"$ref": "#/parts/a", "parts": {"a": {"type": "text"}}},
        [],
    ],
    ids=str,
)
def test_schema_that_could_not_be_applied_is_refused_when_it_is_set(scene, schema):
    assert scene.root.expect(422, "PUT", ROUTE, {"schema": schema})["detail"].startswith("schema")


def test_example_must_fit_the_schema(scene):
    definition = {"schema": {"required": ["id"]}, "example": {}}
    assert scene.root.expect(422, "PUT", ROUTE, definition)["detail"].startswith("example")
