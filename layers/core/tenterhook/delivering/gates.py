"""When each due delivery may go: now, in a moment, or after a spell back in the queue."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from tenterhook.delivering.loading import Due
from tenterhook.delivering.steps import Step, ended, waiting
from tenterhook.errors import Unavailable
from tenterhook.formats import FORMATS
from tenterhook.model.deliveries import Hold
from tenterhook.model.endpoints import Endpoint, Pace, PaceId
from tenterhook.model.events import TEST_TYPE
from tenterhook.model.time import DAY, SECOND, whole_seconds
from tenterhook.model.wire import LONGEST_POST_SECONDS
from tenterhook.rules import holds
from tenterhook.services import Services

#: A body with several events stays under this; one event alone always fits.
_LARGEST_BODY = 512 * 1024
_ENVELOPE = 200
_PACE_RACES = 4


@dataclass(frozen=True, slots=True)
class Parcel:
    """The deliveries that one POST carries."""

    dues: Sequence[Due]
    not_before: int = 0

    @property
    def endpoint(self) -> Endpoint:
        return self.dues[0].endpoint


def hop_seconds(endpoint: Endpoint) -> int:
    return endpoint.controls.timeout_seconds or FORMATS[endpoint.format].timeout_seconds


def longest_post(endpoint: Endpoint) -> int:
    hops = FORMATS[endpoint.format].max_redirects + 1
    return min(hops * hop_seconds(endpoint), LONGEST_POST_SECONDS) * SECOND


def admit(services: Services, dues: Sequence[Due]) -> tuple[list[Parcel], list[Step]]:
    """Split one endpoint's due deliveries into what to send and what to hold."""
    endpoint = dues[0].endpoint
    held: list[Step] = []
    if endpoint.health.unresponsive:
        dues, held = _through_circuit(services, dues)
    if not (dues and endpoint.controls.rate_limit):
        return _parcels(dues), held
    turns = _turns(services, dues, endpoint.controls.rate_limit)
    now, keep = services.clock.now(), services.settings.retention
    parcels = []
    for due, turn in zip(dues, turns, strict=True):
        if turn.granted:
            parcels.append(Parcel([due], turn.at))
        elif due.delivery.held_by_rate >= holds.RATE_ALLOWANCE:
            held.append(due.step(ended(due.delivery, "failed", "rate_limit_expired", now, keep)))
        else:
            held.append(_hold(due, "rate_limited", now, turn.at))
    return parcels, held


def _through_circuit(services: Services, dues: Sequence[Due]) -> tuple[list[Due], list[Step]]:
    """Let through one probe across all workers, test events, and whatever has waited its hour."""
    endpoint, now = dues[0].endpoint, services.clock.now()
    passing: list[Due] = []
    held: list[Due] = []
    for due in dues:
        free = due.event.type == TEST_TYPE or not holds.circuit_hold(due.delivery)
        (passing if free else held).append(due)
    if held and not passing and endpoint.health.probing_until <= now:
        lease = replace(endpoint.health, probing_until=now + hop_seconds(endpoint) * SECOND)
        if leased := services.table.save(endpoint, replace(endpoint, health=lease)):
            # The one with the most rungs left can best afford to fail.
            probe = min(held, key=lambda due: len(due.delivery.attempts))
            held.remove(probe)
            passing.append(Due(probe.delivery, probe.event, leased, probe.unwritten))
    return passing, [
        _hold(due, "circuit_open", now, now + holds.circuit_hold(due.delivery)) for due in held
    ]


def _turns(services: Services, dues: Sequence[Due], rate: int) -> list[holds.Turn]:
    id = PaceId(dues[0].endpoint.id.team, dues[0].endpoint.id.ref)
    waited = [due.delivery.reason == "rate_limited" for due in dues]
    for race in services.table.races():
        stored, now = services.table.get(id), services.clock.now()
        if race == _PACE_RACES:
            # So many workers are asking that the endpoint's turns are taken anyway.
            return [holds.Turn(now + holds.HORIZON, False)] * len(dues)
        pace = replace(stored or Pace(id=id), expires=whole_seconds(now + DAY))
        pace, turns = holds.take_turns(pace, rate, waited, now, services.clock.chance())
        if services.table.save(stored, pace):
            return turns
    raise Unavailable("The endpoint's rate limit could not be applied.")


def _hold(due: Due, reason: Hold, now: int, until: int) -> Step:
    return due.step(replace(waiting(due.delivery, reason, until), held_at=now))


def _parcels(dues: Sequence[Due]) -> list[Parcel]:
    most = FORMATS[dues[0].endpoint.format].events_per_post if dues else 1
    if most == 1:
        return [Parcel([due]) for due in dues]
    alone: list[list[Due]] = []
    shared: list[list[Due]] = []
    room = 0
    for due in dues:
        if due.event.type == TEST_TYPE:
            alone.append([due])
            continue
        size = len(due.event.data) + _ENVELOPE
        if size > room or len(shared[-1]) == most:
            shared.append([])
            room = _LARGEST_BODY
        shared[-1].append(due)
        room -= size
    return [Parcel(group) for group in alone + shared]
