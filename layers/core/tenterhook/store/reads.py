"""What one invocation has read."""

from collections.abc import Iterable
from typing import Any, TypeVar

from tenterhook.model.record import Id, Record
from tenterhook.store.table import Table

R = TypeVar("R", bound=Record)


class Reads:
    """Reads each record once, in batches. Never kept past an invocation: rights stay current."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._seen: dict[Id[Any], Any] = {}

    def load(self, ids: Iterable[Id[Any]]) -> None:
        wanted = [id for id in ids if id not in self._seen]
        self._seen |= dict.fromkeys(wanted) | self._table.get_many(wanted)

    def get(self, id: Id[R]) -> R | None:
        if id not in self._seen:
            self.load([id])
        found: R | None = self._seen[id]
        return found
