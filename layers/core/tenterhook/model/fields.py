"""The values that callers send, with their rules."""

from datetime import datetime
from typing import Annotated, TypeVar

from msgspec import Meta, Struct, UnsetType

from tenterhook.errors import Invalid
from tenterhook.model.events import LONGEST_RESOURCE
from tenterhook.model.time import instant

T = TypeVar("T")

_LAST_INSTANT = 253_402_300_799_999


def matching(pattern: str, description: str, example: str) -> Meta:
    # Python's `$` also matches before a final line break, and JSON Schema's has no `\Z`.
    return Meta(
        pattern=rf"^{pattern}\Z",
        description=description,
        examples=[example],
        extra_json_schema={"pattern": f"^{pattern}$"},
    )


_NAME = "[A-Za-z0-9_.:-]{1,128}"

TeamId = Annotated[str, matching(_NAME, "The platform's id for a customer.", "acme")]
TeamOrAll = Annotated[str, matching(rf"(\*|{_NAME})", "A team, or `*` for all.", "acme")]
PrincipalName = Annotated[str, matching(_NAME, "A principal's id.", "acme-crm")]
EventName = Annotated[str, matching("[A-Za-z0-9_-]{1,128}", "Unique within the team.", "evt_1")]
TypeName = Annotated[str, matching(_NAME, "An event type.", "document.completed")]
TypePattern = Annotated[
    str, matching(rf"(\*|{_NAME}(\.\*)?)", "An event type, or a wildcard.", "document.completed")
]
Scope = Annotated[str, matching("[A-Za-z0-9_.:*/-]{1,128}", "A scope.", "documents:read")]
Uuid = Annotated[
    str,
    matching(
        "[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}",
        "An endpoint's id.",
        "0b5f3c1e-7a52-4c0e-9d0b-3f6f1f4f2a11",
    ),
]
ResourceId = Annotated[str, Meta(min_length=1, max_length=LONGEST_RESOURCE, examples=["doc_1"])]
Label = Annotated[str, Meta(max_length=256, examples=["CRM sync"])]
Moment = Annotated[datetime, Meta(tz=True, examples=["2026-10-24T15:00:00.000Z"])]


class Input(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """A request's body or query. A misspelt field is refused, never ignored."""


class Force(Input, frozen=True, kw_only=True):
    force: bool = False


def instant_of(moment: datetime, field: str) -> int:
    at = instant(moment)
    if not 0 <= at <= _LAST_INSTANT:
        raise Invalid(f"{field}: expected a time from 1970 to 9999.")
    return at


def given(value: T | UnsetType, otherwise: T) -> T:
    """A field of a PATCH, or what it was if the request leaves it out."""
    return otherwise if isinstance(value, UnsetType) else value
