"""The whole AWS bill for a million deliveries, in each of the headline workloads."""

from typing import Any

from bench.artefact import Artefact
from bench.running import priced
from bench.workloads import BATCH, FAN_OUT, OUTAGE, TRICKLE

_HEADLINES = {"batch": BATCH, "fan_out": FAN_OUT, "trickle": TRICKLE, "outage": OUTAGE}


def measure(artefact: Artefact) -> dict[str, Any]:
    bills = {name: priced(artefact, workload) for name, workload in _HEADLINES.items()}
    return {"usd_per_million": {name: bill["usd"] for name, bill in bills.items()}, "bills": bills}
