"""An endpoint's attempts, newest first by their own time.

Most are prompt first attempts, filed only under their delivery's time, which is up to `PROMPT`
earlier. So deliveries are read that much ahead before an attempt is known to be the next.
"""

import bisect
import heapq
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tenterhook.model.deliveries import PROMPT, AttemptEntry, Delivery, attempt_id, is_prompt
from tenterhook.model.endpoints import EndpointId
from tenterhook.services import Services
from tenterhook.store.layout import position, stamp
from tenterhook.store.queries import Span, timeline

#: Deliveries that one request reads before it settles for a short page.
_SEARCHED = 5000
_AHEAD = 100


class Listed(NamedTuple):
    position: str
    #: None for a mark, which says that every attempt after its position has been listed.
    delivery: Delivery | None
    number: int = 0


def page(
    services: Services, endpoint: EndpointId, before: str, limit: int
) -> tuple[list[Listed], str | None]:
    """A page, and the position that the next one starts after."""
    span = Span().past(before)
    # Reading ahead often takes in one more published batch, which is cheaper in the same call.
    prompt = _prompt(services, endpoint, span, limit + 1 + _AHEAD)
    filed = _filed(services, endpoint, span, limit + 1)
    found: list[Listed] = []
    now = services.clock.now()
    merged = heapq.merge(prompt, filed, key=lambda one: one.position, reverse=True)
    for looked, one in enumerate(merged):
        if one.delivery and not one.delivery.expired(now):
            if len(found) == limit:
                return found, found[-1].position
            found.append(one)
        if looked >= _SEARCHED:
            return found, one.position
    return found, None


def _prompt(
    services: Services, endpoint: EndpointId, span: Span, expected: int
) -> Iterator[Listed]:
    waiting: list[Listed] = []
    # Within the cursor's own millisecond, deliveries do not sort as their attempts do.
    through_cursor = Span(before=span.before[: len(stamp(0))] + "~")
    for delivery in timeline(services.table, Delivery, [endpoint], through_cursor, expected):
        # No attempt that is still unread can be as late as this.
        mark = stamp(delivery.id.at + PROMPT + 1)
        while waiting and waiting[-1].position > mark:
            yield waiting.pop()
        if mark < span.before:
            yield Listed(mark, None)
        if delivery.attempts and is_prompt(delivery.id, 1, delivery.attempts[0]):
            at = position(attempt_id(delivery.id, delivery.attempts[0].at))
            if at < span.before:
                bisect.insort(waiting, Listed(at, delivery, 1), key=lambda one: one.position)
    yield from reversed(waiting)


def _filed(services: Services, endpoint: EndpointId, span: Span, expected: int) -> Iterator[Listed]:
    entries = timeline(services.table, AttemptEntry, [endpoint], span, expected)
    while ids := [entry.id for entry in islice(entries, expected)]:
        deliveries = services.table.get_many(id.delivery for id in ids)
        for id in ids:
            delivery = deliveries.get(id.delivery)
            times = [attempt.at for attempt in delivery.attempts] if delivery else []
            if id.at in times:
                yield Listed(position(id), delivery, times.index(id.at) + 1)
            else:
                yield Listed(position(id), None)
