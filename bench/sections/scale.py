"""What batch publishing asks of partition keys and of the account's quotas."""

from dataclasses import replace
from typing import Any

from bench import targets, template
from bench.artefact import Artefact
from bench.partitions import limits
from bench.running import run, warmed
from bench.workloads import BATCH

#: With ten endpoints, each message of a batch is for another, which is hardest on a team's key.
_SPREAD = replace(BATCH, endpoints=10, events_a_call=20, calls=1)


def measure(artefact: Artefact) -> dict[str, Any]:
    with warmed(artefact, _SPREAD) as (rig, customer):
        deliveries = run(rig, customer)
        team = limits(rig.world, customer, rig.meter.units, deliveries)["team"]
    with warmed(artefact, replace(BATCH, calls=3)) as (rig, customer):
        deliveries = run(rig, customer)
        keys = limits(rig.world, customer, rig.meter.units, deliveries)
        keys["team"] = min(keys["team"], team, key=lambda limit: limit["rate"])
    units, invocations = rig.meter.units, rig.invocations
    rate = targets.DELIVERIES_A_SECOND["stack"] / deliveries
    workers = [one for one in invocations if one.function == "Deliver"]
    # Each quota as its need at the stack's target, and its default.
    quotas = {
        "DynamoDB write units a second, for the table": (units.writes * rate, 40_000),
        "DynamoDB read units a second, for the table": (units.reads * rate, 40_000),
        "Lambda concurrency, for the account": (
            sum(one.billed_seconds for one in invocations) * rate,
            1000,
        ),
        "The `WorkerConcurrency` parameter": (
            sum(one.billed_seconds for one in workers) * rate,
            template.default("WorkerConcurrency"),
        ),
        "The `ApiRateLimit` parameter": (
            (len(invocations) - len(workers)) * rate,
            template.default("ApiRateLimit"),
        ),
    }
    return {"scale": {"keys": keys, "quotas": quotas}}
