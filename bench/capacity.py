"""DynamoDB's units, worked out from the items that each request really touches.

The emulator misreports consumed capacity, so AWS's published rules are applied here.
"""

import base64
import math
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from bench import template

Item = dict[str, Any]

WRITE_UNIT, READ_UNIT = 1024, 4096
#: What storage bills on top of each item and each index entry.
OVERHEAD = 100
_READS = ("BatchGetItem", "Query", "Scan")
_WRITES = ("BatchExecuteStatement", "TransactWriteItems")
OPERATIONS = _READS + _WRITES


@dataclass
class Units:
    """Units by partition key. An index's keys start with its name."""

    written: Counter[str] = field(default_factory=Counter)
    #: In halves, which is what an eventually consistent read can cost.
    read_halves: Counter[str] = field(default_factory=Counter)
    #: How much the table and its indexes grew, in billed bytes.
    stored: int = 0

    @property
    def writes(self) -> int:
        return self.written.total()

    @property
    def reads(self) -> float:
        return self.read_halves.total() / 2


def size(item: Item) -> int:
    return sum(len(name.encode()) + _value_size(value) for name, value in item.items())


def _value_size(value: Item) -> int:
    match value:
        case {"S": str(text)}:
            return len(text.encode())
        case {"B": str(text)}:
            return len(base64.b64decode(text))
        case {"N": str(digits)}:
            return math.ceil(len(digits.strip("0")) / 2) + 1
    raise ValueError(f"no rule for the size of {list(value)}")


def _whole(byte_count: int, unit: int) -> int:
    """Even a missing item costs one."""
    return max(math.ceil(byte_count / unit), 1)


class Meter:
    """Counts the calls to a `SimulatedAws` that pass through it. Use it as its `intercept`."""

    def __init__(self, aws: Any, table: str) -> None:
        self.units = Units()
        self._aws = aws
        self._table = table
        self._lock = threading.Lock()
        (properties,) = template.resources("DynamoDB::Table")
        self._indexes = {}
        for index in properties["GlobalSecondaryIndexes"]:
            if index["Projection"] != {"ProjectionType": "KEYS_ONLY"}:
                raise ValueError(f"no rule for the entries of the index {index['IndexName']}")
            self._indexes[index["IndexName"]] = [key["AttributeName"] for key in index["KeySchema"]]

    def __call__(self, call: Any, perform: Callable[[Any], None]) -> None:
        with self._lock:
            keys = list(_written_keys(call.operation, call.request))
            before = [self._get(key) for key in keys]
            perform(call)
            for key, old in zip(keys, before, strict=True):
                self._write(key, old, self._get(key), call.operation == "TransactWriteItems")
            if call.operation == "BatchGetItem":
                self._batch_read(call.request["RequestItems"][self._table])
            elif call.operation in _READS:
                self._range_read(call.operation, call.request, call.response)

    def _get(self, key: Item) -> Item:
        reply = self._aws.dynamodb("GetItem", {"TableName": self._table, "Key": key})
        item: Item = reply.get("Item", {})
        return item

    def _write(self, key: Item, old: Item, new: Item, transacted: bool) -> None:
        """A write whose condition fails is billed too."""
        units = _whole(max(size(old), size(new)), WRITE_UNIT)
        self.units.written[key["p"]["S"]] += units * (2 if transacted else 1)
        self.units.stored += _billed(new) - _billed(old)
        for index, names in self._indexes.items():
            was, now = (_entry(item, names) for item in (old, new))
            for entry in filter(None, (was, now) if was != now else ()):
                self.units.written[f"{index} {entry[names[0]]['S']}"] += 1
            self.units.stored += _billed(now) - _billed(was)

    def _batch_read(self, request: Item) -> None:
        for key in request["Keys"]:
            self._read(key["p"]["S"], size(self._get(key)), request)

    def _range_read(self, operation: str, request: Item, response: Item) -> None:
        if "FilterExpression" in request:
            # What a filter or a projection leaves out is billed all the same.
            left_out = ("FilterExpression", "ProjectionExpression", "ExpressionAttributeValues")
            plain = {name: value for name, value in request.items() if name not in left_out}
            response = self._aws.dynamodb(operation, plain)
        partition = next(iter(request.get("ExpressionAttributeValues", {}).values()), {"S": ""})
        name = f"{request.get('IndexName', '')} {partition['S']}".strip()
        self._read(name, sum(map(size, response["Items"])), request)

    def _read(self, partition: str, byte_count: int, request: Item) -> None:
        halves = 2 if request.get("ConsistentRead") else 1
        self.units.read_halves[partition] += halves * _whole(byte_count, READ_UNIT)


def _billed(item: Item) -> int:
    return size(item) + OVERHEAD if item else 0


def _entry(item: Item, names: list[str]) -> Item:
    indexed = all(name in item for name in names)
    return {name: item[name] for name in (*names, "p", "s")} if indexed else {}


def _written_keys(operation: str, request: Item) -> Iterator[Item]:
    if operation == "BatchExecuteStatement":
        for statement in request["Statements"]:
            # What stands before each `?` names the attribute that its parameter is for.
            names = re.findall(r"(\w+)'?[:=<]\?", statement["Statement"])
            values = dict(zip(names, statement["Parameters"], strict=True))
            yield {name: values[name] for name in "ps"}
    elif operation == "TransactWriteItems":
        for (change,) in map(dict.values, request["TransactItems"]):
            yield {name: (change.get("Key") or change["Item"])[name] for name in "ps"}
