"""What one invocation did, and the time that Lambda would bill for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from bench import capacity
from bench.sandbox import Ran

MEGABYTES_A_VCPU = 1769
RECEIVER_SECONDS = 0.2
POST = "POST"


class Request(NamedTuple):
    """A request to AWS or, with the operation `POST`, to a receiver."""

    operation: str
    body: dict[str, Any]
    byte_count: int
    started: float
    ended: float

    @property
    def modelled_seconds(self) -> float:
        if self.operation == POST:
            return RECEIVER_SECONDS
        if self.operation in (*capacity.OPERATIONS, "GetItem", "PutItem"):
            return 0.005
        # A long poll that finds nothing lasts its whole wait.
        return 0.015 + int(self.body.get("WaitTimeSeconds", 0))


def longest_path(requests: Sequence[Request]) -> float:
    """The most modelled time in any chain of requests that each began after the last had ended."""
    chains: list[tuple[float, float]] = []
    for request in sorted(requests, key=lambda one: one.started):
        before = max((time for ended, time in chains if ended <= request.started), default=0)
        chains.append((request.ended, before + request.modelled_seconds))
    return max((time for _, time in chains), default=0)


@dataclass(frozen=True)
class Invocation:
    function: str
    megabytes: int
    event: dict[str, Any]
    ran: Ran
    requests: Sequence[Request]

    @property
    def billed_seconds(self) -> float:
        share = min(self.megabytes / MEGABYTES_A_VCPU, 1)
        return math.ceil((self.ran.cpu_seconds / share + longest_path(self.requests)) * 1000) / 1000

    @property
    def posts(self) -> int:
        return sum(request.operation == POST for request in self.requests)
