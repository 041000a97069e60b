"""The worker's CPU time and throughput, each beside its baseline, turn and turn about."""

import json
from dataclasses import replace
from statistics import median
from typing import Any

from bench.artefact import Artefact
from bench.invocations import Invocation
from bench.rig import Rig
from bench.running import publish, warmed
from bench.workloads import BATCH, Customer

_BATCH = 10


def measure(artefact: Artefact) -> dict[str, Any]:
    with warmed(artefact, replace(BATCH, events_a_call=_BATCH)) as (rig, customer):
        rig.paced = False
        turns = [_turn(rig, customer, "senders.bare_loop") for _ in range(100)][10:]
        ours, bare = (_median_cpu_ms(side) for side in zip(*turns, strict=True))
        rig.paced = True
        turns = [_turn(rig, customer, "senders.plain_handler") for _ in range(6)][1:]
        rate, plain = (_median_rate(side) for side in zip(*turns, strict=True))
    return {
        "ratios": {"worker_cpu": ours / bare, "throughput": rate / plain},
        "speed": {
            "worker_cpu": {"product": ours, "baseline": bare},
            "throughput": {"product": rate, "baseline": plain},
        },
    }


def _turn(rig: Rig, customer: Customer, baseline: str) -> tuple[Invocation, Invocation]:
    publish(rig, customer)
    ours = rig.deliver(_BATCH)
    bodies = [json.dumps(customer.event()) for _ in range(_BATCH)]
    theirs = rig.invoke(
        "Deliver", {"url": customer.endpoints[0]["url"], "bodies": bodies}, baseline
    )
    if not ours or not ours.posts == theirs.posts == _BATCH:
        raise RuntimeError("The two sides did not make the same POSTs.")
    return ours, theirs


def _median_cpu_ms(invocations: tuple[Invocation, ...]) -> float:
    return median(one.ran.cpu_seconds for one in invocations) * 1000 / _BATCH


def _median_rate(invocations: tuple[Invocation, ...]) -> float:
    return _BATCH / median(one.billed_seconds for one in invocations)
