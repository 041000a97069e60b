"""What all stored records share.

Records are stored by position. Add a field at the end, with a default; any other change needs a
new `store.layout.VERSION` and a migration.
"""

import secrets
from typing import Any, Generic, TypeVar

from msgspec import Struct

R_co = TypeVar("R_co", covariant=True)

_NONCE_BITS = 24


class Id(Struct, Generic[R_co], frozen=True, array_like=True):
    """Names one record. Ids of a team's records start with the team, so no look-up omits it."""


class Record(Struct, frozen=True, kw_only=True, array_like=True, omit_defaults=True):
    id: Id[Any]
    #: Changes with each write, which is conditional on the revision that was read.
    rev: int = 0
    #: When the record may be removed, in seconds as DynamoDB's TTL wants it; 0 for never.
    expires: int = 0

    def expired(self, now: int) -> bool:
        return 0 < self.expires * 1000 <= now


def next_revision(rev: int) -> int:
    """A step count with a nonce, so that two rivals never arrive at the same revision."""
    return (generation(rev) + 1) << _NONCE_BITS | secrets.randbits(_NONCE_BITS)


def generation(rev: int) -> int:
    return rev >> _NONCE_BITS


class ListingId(Id["Listing"], frozen=True):
    directory: str
    name: str


class Listing(Record, frozen=True, kw_only=True):
    """An entry in a stack-wide directory of principals, event types or endpoints."""

    id: ListingId
    #: For an endpoint, where its record is.
    team: str = ""
    ref: str = ""


class CounterId(Id["Counter"], frozen=True):
    team: str
    name: str


class Counter(Record, frozen=True, kw_only=True):
    """A number that `store.changes.Count` keeps under a limit."""

    id: CounterId
