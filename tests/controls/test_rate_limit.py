from hypothesis import given
from hypothesis import strategies as st

from tenterhook.model.endpoints import Pace, PaceId
from tenterhook.model.time import DAY, SECOND
from tenterhook.rules.holds import take_turns
from tests.support.world import DELIVERIES


def publish(world, count):
    events = [{"teamId": "acme", "type": "document.completed", "data": {}}] * count
    world.root.expect(202, "POST", "/v1/events/batch", {"events": events})


@given(
    st.integers(1, 500),
    st.lists(st.tuples(st.integers(0, 3000), st.lists(st.booleans(), max_size=10)), max_size=40),
)
def test_no_second_holds_more_turns_than_the_rate(rate, requests):
    pace, now, granted = Pace(id=PaceId("acme", "ref")), 10**12, []
    for pause, waited in requests:
        now += pause
        pace, turns = take_turns(pace, rate, waited, now, 0.5)
        assert all(turn.at >= now for turn in turns)
        granted += [turn.at for turn in turns if turn.granted]
    assert all(
        later - earlier >= SECOND for earlier, later in zip(granted, granted[rate:], strict=False)
    )


def test_deferred_deliveries_use_no_rung_and_drain_near_the_rate(world):
    url = world.receiver.url()
    endpoint = world.root.endpoint("acme", url, rateLimit=2)
    publish(world, 60)
    world.settle(batch=1)
    assert {(one["status"], one["attempts"]) for one in world.root.deliveries(endpoint)} == {
        ("succeeded", 1)
    }
    times = [at for at, _ in world.receiver.posts(url)]
    assert 29 * SECOND <= times[-1] - times[0] <= 40 * SECOND


def test_delivery_still_waiting_after_three_days_fails_and_can_be_recovered(world):
    endpoint = world.root.endpoint("acme", world.receiver.url(), rateLimit=1)
    publish(world, 10)
    world.handle(DELIVERIES, world.take())
    held = world.root.deliveries(endpoint, status="pending")
    assert {one["reason"] for one in held} == {"rate_limited"}

    world.clock.sleep(3 * DAY)
    world.settle()
    failed = world.root.deliveries(endpoint, status="failed")
    assert {(one["reason"], one["attempts"]) for one in failed} == {("rate_limit_expired", 0)}

    since = {"since": "2020-01-01T00:00:00Z"}
    world.root.expect(202, "POST", f"/v1/webhooks/{endpoint['id']}/recover", since)
    world.settle()
    assert len(world.root.deliveries(endpoint, status="succeeded")) == 10
