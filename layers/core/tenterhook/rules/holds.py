"""Holding deliveries back, without using a rung: the circuit breaker and the rate limit."""

from dataclasses import dataclass

from msgspec.structs import replace

from tenterhook.model.deliveries import Delivery
from tenterhook.model.endpoints import Pace
from tenterhook.model.time import DAY, HOUR, MINUTE, SECOND

#: Just under the promised hour, since a queue returns a message a little late.
CIRCUIT_ALLOWANCE = HOUR - MINUTE
RATE_ALLOWANCE = 3 * DAY
#: A worker sleeps this long at most for a send time; later ones go back to the queue.
HORIZON = 2 * SECOND
_LONGEST_HOLD = 15 * MINUTE
#: Requests do not all take the same time to arrive, so they leave a little further apart.
_MARGIN = 1.02
#: A turn that is for now goes out only once it is booked, so the next one leaves room for that.
_BOOKING = 150


def woken(delivery: Delivery, now: int) -> Delivery:
    """Book the time that a delivery has just spent on hold."""
    if not delivery.held_at:
        return delivery
    held = max(now - delivery.held_at, 0)
    if delivery.reason == "circuit_open":
        return replace(delivery, held_at=0, held_by_circuit=delivery.held_by_circuit + held)
    return replace(delivery, held_at=0, held_by_rate=delivery.held_by_rate + held)


def circuit_hold(delivery: Delivery) -> int:
    """How long an open circuit may hold a delivery this time: longer each time, then not at all."""
    doubling = min(max(delivery.held_by_circuit, 5 * SECOND), 5 * MINUTE)
    return max(min(doubling, CIRCUIT_ALLOWANCE - delivery.held_by_circuit), 0)


@dataclass(frozen=True, slots=True)
class Turn:
    at: int
    #: If not, `at` is when to ask again.
    granted: bool


def take_turns(
    pace: Pace, rate: int, waited: list[bool], now: int, chance: float
) -> tuple[Pace, list[Turn]]:
    """Give each delivery a time to send, evenly spaced, or a place at the end of the line.

    `waited` says which have been in line already; while there is a line, only they may send.
    """
    gap = _MARGIN * SECOND / rate
    next_send, line_end = max(pace.next_send, now), pace.line_end
    turns = []
    for has_waited in waited:
        if next_send <= now + HORIZON and (has_waited or line_end <= now):
            turns.append(Turn(int(next_send), True))
            next_send = max(next_send, now + _BOOKING) + gap
        elif line_end + gap > now + _LONGEST_HOLD:
            turns.append(Turn(now + int(_LONGEST_HOLD * (1 - chance / 2)), False))
        else:
            # A message comes back a little late, and may then sleep: so it is called early.
            line_end = max(line_end, next_send - HORIZON / 2, now) + gap
            turns.append(Turn(int(line_end), False))
    return replace(pace, next_send=next_send, line_end=line_end), turns
