"""Scale on paper: the delivery rate at which the busiest partition key reaches its quota."""

from typing import Any

from bench.capacity import Units
from bench.workloads import Customer
from tenterhook.model.endpoints import Endpoint

WRITES_A_SECOND, READS_A_SECOND = 1000, 3000


def limits(world: Any, customer: Customer, units: Units, deliveries: int) -> dict[str, Any]:
    """For one endpoint, one team and the stack: the key that gives out first, and at what rate."""
    refs = [endpoint.id.ref for endpoint in world.records(Endpoint)]
    used = [(key, float(n), WRITES_A_SECOND, "write") for key, n in units.written.items()]
    used += [(key, half / 2, READS_A_SECOND, "read") for key, half in units.read_halves.items()]
    found: dict[str, Any] = {}
    for key, count, quota, kind in used:
        if any(ref in key for ref in refs):
            scope, each = "endpoint", count * len(refs) / deliveries
        elif customer.team in key or customer.owner.id in key:
            scope, each = "team", count / deliveries
        else:
            scope, each = "stack", count / deliveries
        if scope not in found or quota / each < found[scope]["rate"]:
            name = key.partition("#")[0]
            found[scope] = {"rate": quota / each, "key": name, "kind": kind, "units": each}
    return found
