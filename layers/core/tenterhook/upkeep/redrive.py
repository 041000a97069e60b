"""Driving dead letters again, a bounded number of times."""

import msgspec
from msgspec.structs import replace

from tenterhook.aws.queues import LONGEST_DELAY, Received
from tenterhook.errors import Unavailable
from tenterhook.log import log_fault, logger
from tenterhook.model.deliveries import new_delivery
from tenterhook.model.messages import Deliver, Message, decode
from tenterhook.services import Services
from tenterhook.upkeep.rescue import abandon

MOST_REDRIVES = 5


def redrive(services: Services, url: str, stop_by: int, afresh: bool = False) -> dict[str, int]:
    """Empty a queue of dead letters. `afresh` is an operator's call: all get new chances."""
    counts = {"redriven": 0, "parked": 0}
    while services.clock.now() < stop_by and (letters := services.queues.take(url)):
        for letter in letters:
            try:
                outcome = _handle(services, url, letter, afresh)
            except Exception as error:
                log_fault(error)
            else:
                counts[outcome] += 1
    if total := sum(counts.values()):
        logger.warning("redrive", extra={"count": total, "source": "dead letters", **counts})
    return counts


def _handle(services: Services, url: str, letter: Received, afresh: bool) -> str:
    try:
        message = decode(letter.body)
    except msgspec.DecodeError:
        return _park(services, url, letter, "It is not a message that this release can read.")
    redrives = 0 if afresh else message.redrives + 1
    if redrives > MOST_REDRIVES:
        _give_up(services, message)
        return _park(services, url, letter, f"It failed after {MOST_REDRIVES} redrives.")
    services.queues.send([replace(message, redrives=redrives)], LONGEST_DELAY * (redrives > 1))
    services.queues.remove(url, letter)
    return "redriven"


def _give_up(services: Services, message: Message) -> None:
    if not isinstance(message, Deliver):
        return
    row = services.table.get(message.id)
    if row is None and (event := services.table.get(message.id.event)):
        row = new_delivery(message.id, event)
    in_force = row and row.status == "pending" and row.rev == message.ticket
    if row and in_force and not abandon(services, [row]):
        raise Unavailable("The delivery could not be ended.")


def _park(services: Services, url: str, letter: Received, reason: str) -> str:
    parked = services.settings.parked_queue_url
    if url != parked:
        services.queues.set_aside(parked, letter.body, reason)
        services.queues.remove(url, letter)
    return "parked"
