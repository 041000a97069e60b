"""How records become items.

| Attribute | Holds                                                         |
| --------- | ------------------------------------------------------------- |
| `p`, `s`  | the kind's letter and the id's fields, joined by `#`          |
| `v`       | the version of this layout                                    |
| `r`, `x`  | the revision, and the expiry that TTL reads                   |
| `d`       | the record's other fields, as a MessagePack array             |
| `i`       | key of the `status` index: retrying, failed and cancelled     |
| `w`, `u`  | keys of the `overdue` index: pending past the first step      |

Storage is a third of the bill, hence the short names and the single packed attribute.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import msgspec

from tenterhook.model import chores, deliveries, endpoints, events, keys, principals, record
from tenterhook.model.deliveries import Delivery, Status
from tenterhook.model.record import Id, Record

VERSION = "1"
#: A partition takes 1,000 writes a second and a delivery makes two, so this allows 2,000.
SHARDS = 4
OVERDUE_SHARDS = 64
_SEPARATOR = "#"
_LATEST = 16**11 - 1

Item = dict[str, Any]


class Kind:
    """Where one type of record lives: the first `split` fields of its id make the partition."""

    def __init__(self, letter: str, of: type[Record], split: int, sharded: bool = False) -> None:
        self.letter, self.record, self.split, self.sharded = letter, of, split, sharded
        self.id: type[Id[Any]] = msgspec.structs.fields(of)[0].type
        self.times = [field.type is int for field in msgspec.structs.fields(self.id)]

    def partition(self, fields: Sequence[object], shard: int = 0) -> str:
        return _join([self.letter, *fields, str(shard) if self.sharded else ""])


_KINDS = (
    Kind("P", principals.Principal, 1),
    Kind("O", principals.PortalLink, 1),
    Kind("R", principals.Restriction, 2),
    Kind("T", events.EventType, 1),
    Kind("E", events.Event, 2),
    Kind("W", endpoints.Endpoint, 1),
    Kind("Q", endpoints.Pace, 2),
    Kind("D", deliveries.Delivery, 2, sharded=True),
    Kind("A", deliveries.AttemptEntry, 2, sharded=True),
    Kind("M", deliveries.Missed, 2, sharded=True),
    Kind("L", deliveries.ReplayLog, 2),
    Kind("K", deliveries.ReplayKey, 2),
    Kind("S", deliveries.Summary, 2),
    Kind("J", chores.Recovery, 2),
    Kind("X", chores.Erasure, 1),
    Kind("C", chores.Cleanup, 0),
    Kind("G", keys.KeyRing, 0),
    Kind("I", record.Listing, 1),
    Kind("N", record.Counter, 2),
)
_BY_LETTER = {kind.letter: kind for kind in _KINDS}
_BY_ID = {kind.id: kind for kind in _KINDS}
KIND_OF = {kind.record: kind for kind in _KINDS}


def stamp(at: int) -> str:
    """An instant as text that sorts in time order."""
    return f"{min(max(at, 0), _LATEST):011x}"


def _join(fields: Sequence[object]) -> str:
    return _SEPARATOR.join([stamp(f) if isinstance(f, int) else str(f) for f in fields])


def position(id: Id[Any]) -> str:
    """Where a record sorts within its partition."""
    return _join(msgspec.structs.astuple(id)[_BY_ID[type(id)].split :]) or _SEPARATOR


def key(id: Id[Any]) -> Item:
    kind, fields = _BY_ID[type(id)], msgspec.structs.astuple(id)
    shard = zlib.crc32(fields[-1].encode()) % SHARDS if kind.sharded else 0
    return {"p": {"S": kind.partition(fields[: kind.split], shard)}, "s": {"S": position(id)}}


def status_partition(partition: str, status: Status) -> str:
    return partition + status[0]


def team_mark(team: str) -> str:
    """Text that the partition key of each of a team's items contains."""
    return _SEPARATOR + team + _SEPARATOR


def id_of(item: Item) -> Id[Any]:
    letter, *head, _shard = item["p"]["S"].split(_SEPARATOR)
    kind = _BY_LETTER[letter]
    parts = zip([*head, *item["s"]["S"].split(_SEPARATOR)], kind.times, strict=False)
    return kind.id(*[int(part, 16) if is_time else part for part, is_time in parts])


def to_item(stored: Record) -> Item:
    fields = msgspec.to_builtins(stored, builtin_types=(bytes,))[3:]
    item = key(stored.id)
    item |= {
        "v": {"N": VERSION},
        "r": {"N": str(stored.rev)},
        "d": {"B": msgspec.msgpack.encode(fields)},
    }
    if stored.expires:
        item["x"] = {"N": str(stored.expires)}
    if isinstance(stored, Delivery):
        if stored.reason:
            item["i"] = {"S": status_partition(item["p"]["S"], stored.status)}
        if stored.overdue_at:
            shard = zlib.crc32((stored.id.ref + stored.id.event_id).encode()) % OVERDUE_SHARDS
            item |= {"w": {"S": str(shard)}, "u": {"N": str(stored.overdue_at)}}
    return item


def from_item(item: Item) -> Any:
    if item["v"]["N"] != VERSION:
        raise ValueError("The item was written by a later release.")
    id = id_of(item)
    rev, expires = (int(item[name]["N"]) if name in item else 0 for name in "rx")
    fields = msgspec.msgpack.decode(item["d"]["B"]) if "d" in item else []
    return msgspec.convert([id, rev, expires, *fields], _BY_ID[type(id)].record)
