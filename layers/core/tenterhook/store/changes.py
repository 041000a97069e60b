"""The writes that the table takes, and the requests that they become."""

from dataclasses import dataclass
from typing import Any

from tenterhook.model.record import CounterId, Id, Record
from tenterhook.store.layout import VERSION, Item, key, to_item

_OPTIONAL = "xiwu"

Statement = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Insert:
    """Store a record unless one with its id is there."""

    record: Record

    def statement(self, table: str) -> Statement:
        item = to_item(self.record)
        values = ",".join(f"'{name}':?" for name in item)
        return _statement(f'INSERT INTO "{table}" VALUE {{{values}}}', *item.values())

    def transacted(self, table: str) -> Item:
        put = {"Item": to_item(self.record), "ConditionExpression": "attribute_not_exists(p)"}
        return {"Put": {"TableName": table, **put}}


@dataclass(frozen=True, slots=True)
class Replace:
    """Store a record if the stored one still has the revision `over`."""

    record: Record
    over: int

    def statement(self, table: str) -> Statement:
        item = to_item(self.record)
        p, s = item.pop("p"), item.pop("s")
        clauses = [f"SET {name}=?" for name in item]
        clauses += [f"REMOVE {name}" for name in _OPTIONAL if name not in item]
        text = f'UPDATE "{table}" {" ".join(clauses)} WHERE p=? AND s=? AND r=?'
        return _statement(text, *item.values(), p, s, _number(self.over))

    def transacted(self, table: str) -> Item:
        return {"Put": {"TableName": table, "Item": to_item(self.record), **_at(self.over)}}


@dataclass(frozen=True, slots=True)
class Extend:
    """Move a record's expiry later, never earlier."""

    id: Id[Any]
    expires: int

    def statement(self, table: str) -> Statement:
        until = _number(self.expires)
        text = f'UPDATE "{table}" SET x=? WHERE p=? AND s=? AND x<?'
        return _statement(text, until, *key(self.id).values(), until)


@dataclass(frozen=True, slots=True)
class Expire:
    """Remove a record unless its expiry has been moved since it was read."""

    record: Record

    def statement(self, table: str) -> Statement:
        text = f'DELETE FROM "{table}" WHERE p=? AND s=? AND x=?'
        return _statement(text, *key(self.record.id).values(), _number(self.record.expires))


@dataclass(frozen=True, slots=True)
class Put:
    """Store a record, whatever is there."""

    record: Record

    def transacted(self, table: str) -> Item:
        return {"Put": {"TableName": table, "Item": to_item(self.record)}}


@dataclass(frozen=True, slots=True)
class Delete:
    id: Id[Any]

    def statement(self, table: str) -> Statement:
        return _statement(f'DELETE FROM "{table}" WHERE p=? AND s=?', *key(self.id).values())

    def transacted(self, table: str) -> Item:
        return {"Delete": {"TableName": table, "Key": key(self.id)}}


@dataclass(frozen=True, slots=True)
class Withdraw:
    """Remove a record if it is there and unchanged."""

    record: Record

    def transacted(self, table: str) -> Item:
        return {"Delete": {"TableName": table, "Key": key(self.record.id), **_at(self.record.rev)}}


@dataclass(frozen=True, slots=True)
class Count:
    """Add to a counter, unless it has reached `limit`."""

    id: CounterId
    by: int
    limit: int | None = None
    expires: int = 0

    def transacted(self, table: str) -> Item:
        values = {":by": _number(self.by), ":v": {"N": VERSION}}
        update: Item = {"UpdateExpression": "ADD n :by SET v = :v"}
        if self.expires:
            update["UpdateExpression"] += ", x = :x"
            values[":x"] = _number(self.expires)
        if self.limit is not None:
            update["ConditionExpression"] = "attribute_not_exists(n) OR n < :limit"
            values[":limit"] = _number(self.limit)
        update |= {"TableName": table, "Key": key(self.id), "ExpressionAttributeValues": values}
        return {"Update": update}


#: Changes that can go in a batch, where each stands or falls alone.
Batched = Insert | Replace | Extend | Expire | Delete
#: Changes that can go in a transaction, where all stand or fall together.
Transacted = Insert | Replace | Put | Delete | Withdraw | Count


def _number(value: int) -> Item:
    return {"N": str(value)}


def _statement(text: str, *parameters: Item) -> Statement:
    return {"Statement": text, "Parameters": parameters}


def _at(rev: int) -> Item:
    return {"ConditionExpression": "r = :r", "ExpressionAttributeValues": {":r": _number(rev)}}
