"""Deliveries, their attempts, and the records that replays leave."""

from typing import Literal

from msgspec import Struct, field

from tenterhook.model.endpoints import EndpointId
from tenterhook.model.events import Event, EventId
from tenterhook.model.record import Id, Record
from tenterhook.model.wire import ErrorCode

Status = Literal["pending", "succeeded", "failed", "cancelled"]

Hold = Literal["circuit_open", "rate_limited"]
Failure = Literal[
    "attempts_exhausted", "blocked", "gone", "rate_limit_expired", "event_expired", "abandoned"
]
Cancellation = Literal[
    "endpoint_deleted",
    "endpoint_disabled",
    "unsubscribed",
    "access_revoked",
    "restricted",
    "filtered",
]
Reason = Literal["retrying"] | Hold | Failure | Cancellation


class DeliveryId(Id["Delivery"], frozen=True):
    team: str
    ref: str
    #: When the event was accepted, or the replay asked for.
    at: int
    event_id: str

    @property
    def endpoint(self) -> EndpointId:
        return EndpointId(self.team, self.ref)

    @property
    def event(self) -> EventId:
        return EventId(self.team, self.event_id)


class Attempt(Struct, frozen=True, array_like=True, omit_defaults=True):
    at: int
    duration: int
    status: int | None
    error: ErrorCode | None = None
    detail: str | None = None
    answer: bytes = b""


class Delivery(Record, frozen=True, kw_only=True):
    """One event on its way to one endpoint.

    Its revision is also the ticket of the one queue message that may move it on.
    """

    id: DeliveryId
    type: str
    guards: tuple[str, ...]
    status: Status = "pending"
    #: Only a prompt first attempt keeps its answer here; the others have an `AttemptEntry`.
    attempts: tuple[Attempt, ...] = ()
    reason: Reason | None = None
    replay: bool = False
    due: int = 0
    #: When the sweep takes it for lost if it has not moved; 0 while it is not watched.
    overdue_at: int = 0
    rescues: int = 0
    held_at: int = 0
    held_by_circuit: int = 0
    held_by_rate: int = 0


def new_delivery(id: DeliveryId, event: Event) -> Delivery:
    return Delivery(id=id, type=event.type, guards=event.guards, replay=id.at != event.accepted_at)


#: A first attempt that starts within this span is found through its delivery's place in time.
#: That saves a write on nearly every delivery.
PROMPT = 10_000


class AttemptId(Id["AttemptEntry"], frozen=True):
    team: str
    ref: str
    at: int
    delivery_at: int
    event_id: str

    @property
    def delivery(self) -> DeliveryId:
        return DeliveryId(self.team, self.ref, self.delivery_at, self.event_id)


class AttemptEntry(Record, frozen=True, kw_only=True):
    """Files an attempt under its own time. It counts only if its delivery lists the attempt."""

    id: AttemptId
    answer: bytes = b""


def attempt_id(delivery: DeliveryId, at: int) -> AttemptId:
    return AttemptId(delivery.team, delivery.ref, at, delivery.at, delivery.event_id)


def is_prompt(delivery: DeliveryId, number: int, attempt: Attempt) -> bool:
    return number == 1 and 0 <= attempt.at - delivery.at <= PROMPT


class MissedId(Id["Missed"], frozen=True):
    team: str
    ref: str
    at: int
    event_id: str


class Missed(Record, frozen=True, kw_only=True):
    """An event that was published while its endpoint was off."""

    id: MissedId


class ReplayLogId(Id["ReplayLog"], frozen=True):
    team: str
    event_id: str
    ref: str


class ReplayLog(Record, frozen=True, kw_only=True):
    """The times of an event's latest replays to one endpoint, oldest first."""

    id: ReplayLogId
    times: tuple[int, ...] = ()


class ReplayKeyId(Id["ReplayKey"], frozen=True):
    team: str
    event_id: str
    ref: str
    digest: str


class ReplayKey(Record, frozen=True, kw_only=True):
    id: ReplayKeyId
    at: int

    @property
    def delivery(self) -> DeliveryId:
        return DeliveryId(self.id.team, self.id.ref, self.at, self.id.event_id)


class SummaryId(Id["Summary"], frozen=True):
    team: str
    ref: str
    hour: int


class Summary(Record, frozen=True, kw_only=True):
    """An hour's deliveries to an endpoint, counted from its start up to a position."""

    id: SummaryId
    statuses: dict[Status, int] = field(default_factory=dict)
    #: How many answers fell into each band of latency.
    latencies: dict[int, int] = field(default_factory=dict)
    through: str = ""
    whole: bool = False
