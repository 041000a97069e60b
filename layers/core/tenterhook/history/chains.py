"""All the deliveries of one event to one endpoint: the first, and its replays."""

from dataclasses import dataclass

from tenterhook.errors import NotFound
from tenterhook.model.deliveries import Delivery, DeliveryId, ReplayLog, ReplayLogId
from tenterhook.model.endpoints import Endpoint
from tenterhook.model.events import Event, EventId
from tenterhook.services import Services
from tenterhook.store.reads import Reads


@dataclass(frozen=True, slots=True)
class Chain:
    log_id: ReplayLogId
    log: ReplayLog | None
    #: Oldest first. A delivery has no row just after it is queued, and none once it has expired.
    rows: dict[DeliveryId, Delivery | None]

    def shown(self, now: int) -> list[Delivery]:
        """Newest first."""
        return [row for row in reversed(self.rows.values()) if row and not row.expired(now)]

    def pending(self, now: int, keep: int) -> DeliveryId | None:
        for id, row in self.rows.items():
            if row.status == "pending" if row else id.at + keep > now:
                return id
        return None


def log_id(endpoint: Endpoint, event_id: str) -> ReplayLogId:
    return ReplayLogId(endpoint.id.team, event_id, endpoint.id.ref)


def delivery_ids(reads: Reads, endpoint: Endpoint, event: Event) -> list[DeliveryId]:
    log = reads.get(log_id(endpoint, event.id.event_id))
    first = [event.accepted_at] if endpoint.id.ref in event.targets else []
    # Earlier times belong to an expired event that had the same id.
    replays = [at for at in (log.times if log else ()) if at > event.accepted_at]
    return [
        DeliveryId(endpoint.id.team, endpoint.id.ref, at, event.id.event_id)
        for at in first + replays
    ]


def chain(reads: Reads, endpoint: Endpoint, event: Event) -> Chain:
    ids, log = delivery_ids(reads, endpoint, event), log_id(endpoint, event.id.event_id)
    reads.load(ids)
    return Chain(log, reads.get(log), {id: reads.get(id) for id in ids})


def shown_chain(
    services: Services, reads: Reads, endpoint: Endpoint, event_id: str
) -> tuple[Event, Chain]:
    """An event that went to the endpoint and is still kept, or is still on its way there."""
    id, now = EventId(endpoint.id.team, event_id), services.clock.now()
    reads.load([id, log_id(endpoint, event_id)])
    if event := reads.get(id):
        found = chain(reads, endpoint, event)
        if found.rows and (not event.expired(now) or found.shown(now)):
            return event, found
    raise NotFound("event for this endpoint")
