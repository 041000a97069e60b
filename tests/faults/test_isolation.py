"""An endpoint that hangs holds up nobody else, and loses nothing by it."""

import threading

from msgspec.structs import replace

from tenterhook.model.deliveries import Delivery
from tenterhook.model.endpoints import Endpoint
from tenterhook.model.time import HOUR, MINUTE, SECOND
from tests.faults.faulty_world import TIMEOUT
from tests.faults.invariants import arrivals, event
from tests.faults.scenarios import endpoint, ends, publish
from tests.support.stack import eventually
from tests.support.world import DELIVERIES


def numbered(count):
    return [f"e{number}" for number in range(count)]


def hang(world):
    """An answer that takes the format's whole deadline, and never comes."""

    def answer(post):
        world.clock.sleep(int(post.timeout * SECOND))
        return TIMEOUT

    return answer


def test_backlog_of_a_hanging_receiver_steps_aside_for_another_team(faulty):
    hanging, other = endpoint(faulty, TIMEOUT), endpoint(faulty, team="other")
    for ids in (numbered(200)[:100], numbered(200)[100:]):
        publish(faulty, *ids)
    publish(faulty, "x", team="other")
    faulty.run()
    assert len(faulty.receiver.posts(other.url)) == 1
    assert len(faulty.receiver.posts(hanging.url)) == 10, "the first batch"
    held = [row for row in faulty.records(Delivery) if row.reason == "circuit_open"]
    assert [len(row.attempts) for row in held] == [0] * 190


def test_timeout_of_an_earlier_attempt_lets_no_second_probe_out(faulty):
    def straggle(_post):
        """Meanwhile another worker opens the circuit, and a third takes the probe."""
        faulty.deliver(1)
        faulty.clock.sleep(SECOND)
        faulty.deliver(1)
        return TIMEOUT

    target = endpoint(faulty, straggle, TIMEOUT)
    publish(faulty, *numbered(5))
    faulty.deliver(1)
    faulty.deliver()
    assert len(faulty.receiver.posts(target.url)) == 3


def test_answered_probe_lets_the_backlog_go_with_all_its_rungs(faulty):
    target = endpoint(faulty, hang(faulty), retrySchedule=[7200])
    publish(faulty, *numbered(40))
    faulty.settle(2 * MINUTE, batch=1)
    hung = set(arrivals(faulty, target))
    faulty.receiver.script(target.url, 200)
    faulty.settle(6 * MINUTE)
    rows = [row for row in faulty.records(Delivery) if row.id.event_id not in hung]
    assert len(rows) >= 30
    assert {(row.status, len(row.attempts)) for row in rows} == {("succeeded", 1)}


def test_circuit_defers_a_delivery_by_an_hour_at_most_in_all(faulty):
    """The probes go to others: a lease that outlasts the test stands in for them."""
    target = endpoint(faulty, TIMEOUT, retrySchedule=[60, 60], timeoutSeconds=1)
    publish(faulty, "first")
    faulty.run()
    started, (opened,) = faulty.clock.now(), faulty.records(Endpoint)
    leased = replace(opened.health, probing_until=started + 10 * HOUR)
    faulty.services.table.save(opened, replace(opened, health=leased))
    publish(faulty, "a")
    faulty.settle()
    ends(faulty, [(target, dict.fromkeys(["first", "a"], "attempts_exhausted"))])
    first, _, last = arrivals(faulty, target)["a"]
    assert first - started > 55 * MINUTE
    assert last - started <= HOUR + 2 * MINUTE


def test_lone_delivery_to_a_hanging_receiver_keeps_its_ladder(faulty):
    target = endpoint(faulty, hang(faulty), retrySchedule=[1, 1, 1])
    publish(faulty, "a")
    faulty.settle()
    times = arrivals(faulty, target)["a"]
    assert len(times) == 4 and times[-1] - times[0] <= 3 * (15 + 2) * SECOND


def test_timeout_beside_an_answer_leaves_the_circuit_closed(faulty):
    target = endpoint(faulty, 500, TIMEOUT, 500)
    publish(faulty, "a", "b")
    faulty.run()
    publish(faulty, "c", "d", "e")
    faulty.run()
    assert len(faulty.receiver.posts(target.url)) == 5


def test_nine_are_recorded_and_rescheduled_while_the_tenth_hangs(world):
    released = threading.Event()
    endpoint(world, lambda _: released.wait(60) and TIMEOUT, team="slow")
    endpoint(world, 500)
    events = [event("slow", "slow"), *map(event, numbered(9))]
    world.root.expect(202, "POST", "/v1/events/batch", {"events": events})
    worker = threading.Thread(target=world.handle, args=(DELIVERIES, world.take()))
    worker.start()
    try:
        eventually(lambda: [row.reason for row in world.records(Delivery)].count("retrying") == 9)
        assert len(world.aws.queues[DELIVERIES]) == 10 + 9
    finally:
        released.set()
        worker.join()


def test_every_message_names_its_team_for_the_fair_queue(faulty):
    endpoint(faulty, 500, retrySchedule=[1, 3600])
    publish(faulty, "a")
    faulty.settle()
    requests = [call.request for call in faulty.aws.calls]
    entries = [one for request in requests for one in request.get("Entries", [])]
    assert {one["MessageGroupId"] for one in entries if "MessageBody" in one} == {"acme"}
    assert ['"group": "acme"' in one["input"] for one in requests if "input" in one] == [True]
