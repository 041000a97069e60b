"""Who publishes what, to which endpoints."""

import base64
import json
import random
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

TYPE = "document.completed"


@dataclass(frozen=True)
class Workload:
    events_a_call: int = 100
    endpoints: int = 1
    messages_an_invocation: int = 10
    #: Calls that are measured, after one that warms the sandboxes.
    calls: int = 2
    data_bytes: int = 500
    format: str = "rakesign"
    status: int = 200
    #: How long messages stand in the queue before a worker takes them.
    backlog_seconds: int = 0

    @property
    def deliveries_a_call(self) -> int:
        return self.events_a_call * self.endpoints


BATCH = Workload()
FAN_OUT = Workload(events_a_call=1, endpoints=10, calls=20)
TRICKLE = Workload(events_a_call=1, messages_an_invocation=1, calls=20)
OUTAGE = Workload(calls=1, status=500)


class Customer:
    """A team whose integration owns the endpoints, and a publisher. Every id is a UUID."""

    def __init__(self, root: Any, workload: Workload, url: Callable[[int], str]) -> None:
        self.workload = workload
        self._random = random.Random(0)
        self.team = str(uuid.uuid4())
        self.publisher = root.principal("publisher", ["*"], [])
        self.owner = root.principal("integration", [self.team])
        self.endpoints = [
            self.owner.endpoint(self.team, url(workload.status), [TYPE], workload.format)
            for _ in range(workload.endpoints)
        ]

    def event(self) -> dict[str, Any]:
        """It is about a document of its own, and padded with random text, which packs badly."""
        data = {"documentId": self._id(), "runId": ""}
        room = self.workload.data_bytes - len(json.dumps(data, separators=(",", ":")))
        data["runId"] = base64.b64encode(self._random.randbytes(room)).decode()[:room]
        return {"teamId": self.team, "eventId": self._id(), "type": TYPE, "data": data}

    def call(self, events: int | None = None) -> tuple[str, dict[str, Any]]:
        """The path and the body of one call."""
        count = events or self.workload.events_a_call
        if count == 1:
            return "/v1/events", self.event()
        return "/v1/events/batch", {"events": [self.event() for _ in range(count)]}

    def _id(self) -> str:
        """Seeded, since an event's id decides its shard."""
        return str(uuid.UUID(bytes=self._random.randbytes(16), version=4))
