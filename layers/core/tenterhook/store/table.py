"""Reading and writing records by id. Every read here is consistent."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from typing import Any, TypeVar

from msgspec.structs import replace

from tenterhook.aws.clients import AwsError, Clients, chunks, in_parallel
from tenterhook.errors import Unavailable
from tenterhook.log import log_fault
from tenterhook.model.record import Id, Record, next_revision
from tenterhook.model.time import Clock
from tenterhook.store.changes import Batched, Insert, Replace, Transacted
from tenterhook.store.layout import from_item, key

R = TypeVar("R", bound=Record)

_READ_BATCH, _WRITE_BATCH = 100, 25
_TRIES = 4
#: A race is lost only because a rival won, so it is worth more tries than a failure is.
_RACES = 12


class Outcome(Enum):
    WRITTEN = "written"
    #: Its condition did not hold. After a retry, that may be because the first try took effect.
    REFUSED = "refused"
    #: AWS failed, before or after the write took effect.
    UNKNOWN = "unknown"


class Table:
    def __init__(self, aws: Clients, name: str, clock: Clock) -> None:
        self._aws = aws
        self.name = name
        self._clock = clock

    def call(self, operation: str, **request: Any) -> Any:
        return self._aws.call("dynamodb", operation, **request)

    def get(self, id: Id[R]) -> R | None:
        return self.get_many([id]).get(id)

    def get_many(self, ids: Iterable[Id[R]]) -> dict[Id[R], R]:
        batches = list(chunks(list(dict.fromkeys(ids)), _READ_BATCH))
        return {found.id: found for batch in in_parallel(self._read, batches) for found in batch}

    def try_write(self, changes: Sequence[Batched]) -> list[Outcome]:
        """Make independent changes, each to a different record, and say how each went."""
        batches = list(chunks(changes, _WRITE_BATCH))
        return [outcome for batch in in_parallel(self._write, batches) for outcome in batch]

    def write(self, changes: Sequence[Batched]) -> list[bool]:
        """Like `try_write`, but raise if any outcome is unknown."""
        outcomes = self.try_write(changes)
        if Outcome.UNKNOWN in outcomes:
            raise Unavailable("The table did not take every write.")
        return [outcome is Outcome.WRITTEN for outcome in outcomes]

    def save(self, before: R | None, after: R) -> R | None:
        """Store `after` in place of `before`, or return None if a rival got there first."""
        change = revise(before, after)
        return replace(after, rev=change.record.rev) if self.write([change])[0] else None

    def edit(self, current: R, change: Callable[[R], R]) -> R | None:
        """Apply `change` to the latest state of a record. Return None if the record is gone."""
        for _ in self.races():
            changed = change(current)
            if changed == current:
                return current
            if saved := self.save(current, changed):
                return saved
            latest = self.get(current.id)
            if latest is None:
                break
            current = latest
        return None

    def transact(self, changes: Sequence[Transacted]) -> Transacted | None:
        """Make all the changes or none. Return the first whose condition did not hold."""
        items = [change.transacted(self.name) for change in changes]
        for _ in self.races():
            try:
                self.call("transact_write_items", TransactItems=items)
                break
            except AwsError as error:
                if "ConditionalCheckFailed" in error.reasons:
                    return changes[error.reasons.index("ConditionalCheckFailed")]
                # The SDK retries a throttled call, but not a cancelled transaction.
                if not error.reasons:
                    raise
        return None

    def races(self) -> Iterator[int]:
        """Turns for an optimistic write, with jittered backoff. Running out of them raises."""
        yield from self._turns(_RACES)
        raise Unavailable("Too many writers are changing the same record.")

    def _turns(self, count: int) -> Iterator[int]:
        for turn in range(count):
            if turn:
                self._clock.sleep(int(min(10 << turn, 500) * self._clock.chance()))
            yield turn

    def _read(self, ids: Sequence[Id[Any]]) -> list[Any]:
        request = {self.name: {"Keys": [key(id) for id in ids], "ConsistentRead": True}}
        found: list[Any] = []
        # A reply stops at 16 MB as well as under throttling, so a big read needs a few turns.
        for _ in self._turns(2 * _TRIES):
            reply = self.call("batch_get_item", RequestItems=request)
            found += map(from_item, reply["Responses"].get(self.name, []))
            if not (request := reply.get("UnprocessedKeys")):
                return found
        raise Unavailable("The table did not return every item.")

    def _write(self, changes: Sequence[Batched]) -> list[Outcome]:
        outcomes = [Outcome.UNKNOWN] * len(changes)
        left = {index: change.statement(self.name) for index, change in enumerate(changes)}
        try:
            for _ in self._turns(_TRIES):
                reply = self.call("batch_execute_statement", Statements=list(left.values()))
                # Statements fail one by one under HTTP 200, and are answered in order.
                for index, result in zip(list(left), reply["Responses"], strict=True):
                    code = result.get("Error", {}).get("Code")
                    if code in (None, "ConditionalCheckFailed", "DuplicateItem"):
                        outcomes[index] = Outcome.REFUSED if code else Outcome.WRITTEN
                        del left[index]
                    else:
                        failure = AwsError("batch_execute_statement", code)
                if not left:
                    return outcomes
            log_fault(failure)
        except Unavailable as error:
            log_fault(error)
        return outcomes


def revise(before: R | None, after: R) -> Insert | Replace:
    """The change that puts `after` in place of `before`, under a new revision."""
    if before is None:
        return Insert(replace(after, rev=next_revision(0)))
    return Replace(replace(after, rev=next_revision(before.rev)), before.rev)
