"""What travels through the queues. The number in each tag is the version of its shape."""

import json
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from tenterhook.model.chores import ErasureId, RecoveryId
from tenterhook.model.deliveries import DeliveryId
from tenterhook.model.endpoints import EndpointId
from tenterhook.model.events import Event, EventId


class _Message(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    #: Chores have their own queue, so that they never hold up deliveries.
    chore: ClassVar[bool] = False
    #: How often it has been brought back from the dead-letter queue.
    redrives: int = 0


class Deliver(_Message, frozen=True, tag="deliver.1"):
    id: DeliveryId
    #: The message may act only while this is the delivery's revision.
    ticket: int = 0
    due: int = 0
    #: A small event rides along on its first attempt, which saves reading it.
    event: Event | None = None
    #: Who owned the endpoint last time: a guess that lets one read fetch everything.
    owner: str | None = None

    @property
    def team(self) -> str:
        return self.id.team


class Waited(_Message, frozen=True, tag="waited.1"):
    """Deliveries that sat out a long wait together in one state-machine execution."""

    team: str
    messages: tuple[Deliver, ...]


class FanOut(_Message, frozen=True, tag="fan-out.1"):
    id: EventId

    @property
    def team(self) -> str:
        return self.id.team


class Notice(_Message, frozen=True, tag="notice.1"):
    """An operational event, which counts once its endpoint carries its mark."""

    endpoint: EndpointId
    type: str
    at: int
    detail: dict[str, Any]
    #: The delivery whose end it tells of.
    delivery: DeliveryId | None = None
    mark: int = 0

    @property
    def team(self) -> str:
        return self.endpoint.team


class Recover(_Message, frozen=True, tag="recover.1"):
    chore = True
    id: RecoveryId

    @property
    def team(self) -> str:
        return self.id.team


class Erase(_Message, frozen=True, tag="erase.1"):
    chore = True
    id: ErasureId

    @property
    def team(self) -> str:
        return self.id.subject


Message = Deliver | Waited | FanOut | Notice | Recover | Erase

_decoder = msgspec.json.Decoder(Message)


def encode(message: Message) -> str:
    """ASCII only, since SQS refuses some Unicode characters."""
    return json.dumps(msgspec.to_builtins(message), separators=(",", ":"))


def decode(body: str) -> Message:
    message: Message = _decoder.decode(body)
    return message
