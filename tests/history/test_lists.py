import random

import pytest

from tenterhook.history import attempts, deliveries
from tenterhook.model.time import HOUR, SECOND, iso
from tests.support.world import DELIVERIES, World

TYPES = ["task_completed", "task_failed"]


@pytest.fixture(scope="module")
def history():
    """Prompt and late first attempts, retries and replays, all interleaved."""
    chance = random.Random(7)
    with World() as world:
        url = world.receiver.url(lambda _: chance.choice([200, 500, 500]))
        endpoint = world.root.endpoint("acme", url, TYPES, retrySchedule=[4, 9, 7200])
        for number in range(120):
            data = {"id": f"task-{number % 7}"}
            world.root.publish("acme", chance.choice(TYPES), data, eventId=f"event-{number}")
            world.clock.sleep(chance.choice([0, 0, 3, 400, 6 * SECOND]))
            if number % 20 == 19:
                world.root.replay(endpoint, f"event-{number - 19}", f"replay-{number}")
            if chance.random() < 0.4:
                chance.shuffle(world.aws.queues[DELIVERIES])
                world.handle(DELIVERIES, world.take(most=chance.randint(1, 10)))
            if number == 60:
                world.settle(3 * HOUR)
        world.settle(60 * SECOND)
        yield world, endpoint


@pytest.mark.parametrize("limit", [3, 7, 100])
def test_attempts_are_each_listed_once_newest_first(history, limit):
    world, endpoint = history
    made = sorted((iso(at) for at, _ in world.receiver.posts(endpoint["url"])), reverse=True)
    listed = world.root.attempts(endpoint, limit=limit)
    assert [one["attemptedAt"] for one in listed] == made
    assert len({(one["eventId"], one["replay"], one["attempt"]) for one in listed}) == len(made)


def test_first_page_is_the_hundred_latest_attempts(history):
    world, endpoint = history
    page = world.root.get(f"/v1/signing/webhooks/{endpoint['id']}/deliveries")
    assert page["items"] == world.root.attempts(endpoint, limit=9)[:100]
    assert len(page["items"]) == 100


def test_short_pages_lose_no_attempt(history, monkeypatch):
    world, endpoint = history
    whole = world.root.attempts(endpoint)
    monkeypatch.setattr(attempts, "_SEARCHED", 5)
    assert world.root.attempts(endpoint) == whole


@pytest.mark.parametrize("searched", [11, 2000])
@pytest.mark.parametrize(
    "wanted",
    [
        {"status": "pending"},
        {"status": "succeeded"},
        {"status": "failed"},
        {"type": "task_failed"},
        {"status": "failed", "type": "task_completed"},
    ],
)
def test_filtered_list_has_every_match_once_across_pages(history, monkeypatch, wanted, searched):
    world, endpoint = history
    everything = world.root.deliveries(endpoint)
    matches = [one for one in everything if wanted.items() <= one.items()]
    assert 0 < len(matches) < len(everything) == 126
    monkeypatch.setattr(deliveries, "SEARCHED", searched)
    assert world.root.deliveries(endpoint, limit=4, **wanted) == matches


def test_deliveries_are_found_by_resource_and_by_time(history):
    world, endpoint = history
    found = world.root.deliveries(endpoint, resourceId="task-3", limit=5)
    assert {one["eventId"] for one in found} == {f"event-{n}" for n in range(3, 120, 7)}

    everything = world.root.deliveries(endpoint)
    until, since = everything[10]["createdAt"], everything[50]["createdAt"]
    inside = [one for one in everything if since <= one["createdAt"] <= until]
    assert world.root.deliveries(endpoint, since=since, until=until, limit=9) == inside
    assert world.root.deliveries(endpoint, since=until, until=since) == []


def test_numbered_pages_find_a_retry_beyond_their_reach(world, monkeypatch):
    url = world.receiver.url(500, 200)
    world.root.endpoint("acme", url, format="macaaw")
    for number in range(8):
        world.root.publish("acme", eventId=f"event-{number}")
        world.settle(SECOND)
    monkeypatch.setattr(deliveries, "DEEPEST", 5)
    path = "/public/v1/webhook-events"
    pending = world.root.get(path, teamId="acme", status="pending")["items"]
    assert [one["event_id"] for one in pending] == ["event-0"]
    world.root.expect(422, "GET", path, params={"teamId": "acme", "page": 2})


def test_endpoint_that_takes_a_deleted_ones_id_inherits_nothing(world):
    old = world.root.endpoint("acme", world.receiver.url(500))
    world.root.publish("acme", eventId="event-1")
    world.run()
    world.root.expect(204, "DELETE", f"/v1/webhooks/{old['id']}")
    world.clock.sleep(1)
    new = world.root.endpoint("acme", world.receiver.url(), id=old["id"])
    world.settle()
    assert world.root.deliveries(new) == world.root.attempts(new) == []
    assert world.receiver.posts(new["url"]) == []
    world.root.replay(new, "event-1", status=404)
