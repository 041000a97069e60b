"""Working around records that this release cannot read, as after a rollback."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import msgspec

from tenterhook.log import log_fault

T = TypeVar("T")
U = TypeVar("U")

UNREADABLE = (ValueError, msgspec.DecodeError)


def sparing(work: Callable[[Sequence[T]], Iterable[U]], items: Sequence[T]) -> list[U]:
    """Do repeatable work on all the items, but for those that lead to an unreadable record."""
    try:
        return list(work(items))
    except UNREADABLE as error:
        if len(items) <= 1:
            log_fault(error)
            return []
    half = len(items) // 2
    return sparing(work, items[:half]) + sparing(work, items[half:])
