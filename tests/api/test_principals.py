"""Principals, their keys, and how a key is presented."""

import pytest

from tests.support.api import Api
from tests.support.together import together


def create(caller, status, role="admin", teams=("acme",), **fields):
    body = {"name": "New", "role": role, "teamIds": teams, **fields}
    return caller.expect(status, "POST", "/v1/principals", body)


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ("Bearer {}", 200), ("bearer {}", 200), ("API-Key {}", 200), ("api-KEY  {} ", 200),
        ("Basic {}", 401), ("{}", 401), ("Bearer {}x", 401), ("Bearer", 401), ("", 401),
    ],
)  # fmt: skip
def test_either_scheme_works_in_any_letter_case(scene, header, status):
    for key in (scene.owner.key, scene.root.key):
        scene.root.expect(status, "GET", "/v1/me", headers={"Authorization": header.format(key)})


def test_key_is_shown_once_and_later_only_its_id(world):
    made = create(world.root, 201, id="acme:crm", scopes=["tasks:read"])
    key, key_id = made.pop("apiKey"), made.pop("keyId")
    assert world.root.get("/v1/principals/acme:crm") == made
    assert (made["keyIds"], world.root.pages("/v1/principals")) == ([key_id], [made])
    assert Api(world.root.http, key).get("/v1/me")["scopes"] == ["tasks:read"]
    assert create(world.root, 409, id="acme:crm")["code"] == "id_taken"


def test_key_of_a_deleted_principal_does_not_open_its_successor(world):
    old = Api(world.root.http, create(world.root, 201, id="crm")["apiKey"])
    world.root.expect(204, "DELETE", "/v1/principals/crm")
    create(world.root, 201, id="crm")
    old.expect(401, "GET", "/v1/me")


@pytest.mark.parametrize(
    ("role", "teams"),
    [
        ("integration", ["a", "b"]), ("integration", ["*"]), ("admin", []), ("admin", ["*", "a"]),
        ("admin", ["a b"]), ("admin", ["a\n"]), ("root", ["*"]),
    ],
)  # fmt: skip
def test_role_and_teams_must_fit(scene, role, teams):
    create(scene.root, 422, role, teams)


def test_provisioner_reaches_no_further_than_its_own_teams_and_customers(world):
    root, provisioner = world.root, world.root.principal("provisioner", ["acme"])
    beyond = [
        ("publisher", ["acme"]),
        ("provisioner", ["acme"]),
        ("admin", ["acme", "other"]),
        ("admin", ["*"]),
    ]
    for role, teams in beyond:
        create(provisioner, 403, role, teams)
        provisioner.expect(404, "POST", f"/v1/principals/{root.principal(role, teams).id}/keys")
    mine = create(provisioner, 201)["id"]
    provisioner.expect(403, "PATCH", f"/v1/principals/{mine}", {"teamIds": ["acme", "other"]})
    provisioner.expect(422, "PATCH", f"/v1/principals/{mine}", {"role": "provisioner"})
    assert [one["id"] for one in provisioner.pages("/v1/principals", limit=1)] == [mine]


def test_wildcard_scope_covers_event_types_and_not_the_api(world):
    reader = world.root.principal("admin", ["acme"], ["*:read"])
    reader.expect(403, "GET", "/v1/webhooks")
    world.root.expect(200, "PUT", "/v1/event-types/own", {"scope": "ledger"})
    world.root.principal("admin", ["acme"]).endpoint("acme", world.receiver.url(), ["own"])


@pytest.mark.parametrize(
    ("method", "query", "body"),
    [("DELETE", "?force=true", None), ("PATCH", "", {"teamIds": ["b"]})],
)
def test_owner_that_is_deleted_or_leaves_the_team_gets_no_more(world, method, query, body):
    owner = world.root.principal("integration", ["acme"])
    endpoint = owner.endpoint("acme", world.receiver.url())
    world.root.publish("acme")
    world.root.request(method, f"/v1/principals/{owner.id}{query}", body).raise_for_status()
    world.settle()
    assert world.root.deliveries(endpoint)[0]["reason"] == "access_revoked"


def test_keys_added_at_once_all_work_and_stop_at_ten(world):
    path = f"/v1/principals/{create(world.root, 201)['id']}/keys"
    answers = together(11, lambda _: world.root.request("POST", path))
    assert sorted(answer.status_code for answer in answers) == [201] * 9 + [409] * 2
    for answer in answers:
        if answer.is_success:
            Api(world.root.http, answer.json()["apiKey"]).get("/v1/me")
