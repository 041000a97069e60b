"""Running a workload on a rig."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bench import bill
from bench.artefact import Artefact
from bench.invocations import Invocation
from bench.rig import Rig
from bench.workloads import Customer, Workload
from tenterhook.model.deliveries import Delivery
from tenterhook.model.time import SECOND


def publish(rig: Rig, customer: Customer, events: int | None = None) -> Invocation:
    return rig.request(customer.publisher.key, "POST", *customer.call(events))


@contextmanager
def warmed(artefact: Artefact, workload: Workload) -> Iterator[tuple[Rig, Customer]]:
    """A rig whose sandboxes have their clients, keys and connections, with nothing counted yet."""
    with Rig(artefact) as rig:
        customer = Customer(rig.world.root, workload, rig.url)
        publish(rig, customer, min(workload.events_a_call, max(10 // workload.endpoints, 2)))
        # A sandbox opens as many connections as it has requests in flight together.
        rig.deliver(workload.messages_an_invocation)
        rig.paced = False
        rig.settle(10)
        rig.paced = True
        rig.forget()
        yield rig, customer


def run(rig: Rig, customer: Customer) -> int:
    """Run the workload to its end, and return how many deliveries that made."""
    workload = customer.workload
    before = len(rig.world.records(Delivery))
    for _ in range(workload.calls):
        publish(rig, customer)
        rig.world.clock.sleep(workload.backlog_seconds * SECOND)
        rig.settle(workload.messages_an_invocation)
    rows, made = rig.world.records(Delivery), workload.calls * workload.deliveries_a_call
    ending = "succeeded" if workload.status == 200 else "failed"
    if len(rows) - before != made or any(row.status != ending for row in rows):
        raise RuntimeError(f"Not every delivery has {ending}.")
    return made


def priced(artefact: Artefact, workload: Workload) -> dict[str, Any]:
    """A workload's bill for a million deliveries."""
    with warmed(artefact, workload) as (rig, customer):
        deliveries = run(rig, customer)
        used = bill.quantities(rig.invocations, rig.meter.units)
        lines = bill.lines(used, bill.MILLION / deliveries)
        return {
            "usd": bill.total(lines),
            "lines": lines,
            "posts": sum(one.posts for one in rig.invocations) / deliveries,
            "cpu_ms": sum(one.ran.cpu_seconds for one in rig.invocations) * 1000 / deliveries,
        }
