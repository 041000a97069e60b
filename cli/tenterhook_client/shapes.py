"""The API's answers, which are plain dictionaries. They may carry more fields than these."""

from typing import Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]
Format = Literal["standard", "rakesign", "macaaw"]
Role = Literal["integration", "admin", "publisher", "provisioner"]
DeliveryStatus = Literal["pending", "succeeded", "failed", "cancelled"]


class Published(TypedDict):
    eventId: str
    deliveries: int


class Endpoint(TypedDict):
    id: str
    url: str
    teamId: str
    events: list[str]
    format: Format
    name: str | None
    ownerId: str | None
    sandbox: bool
    disabled: bool
    #: Only on creation, and only where the format has one.
    secret: NotRequired[str]


class Attempt(TypedDict):
    eventId: str
    type: str
    attempt: int
    attemptedAt: str
    responseStatus: int | None
    ok: bool
    error: str | None
    durationMs: int


class Delivery(TypedDict):
    eventId: str
    type: str
    status: DeliveryStatus
    attempts: int
    nextAttemptAt: str | None


class Recovery(TypedDict):
    id: str
    status: Literal["running", "done", "stopped"]
    reason: str | None
    replayed: int
    skipped: int


class Principal(TypedDict):
    id: str
    name: str
    role: Role
    teamIds: list[str]
    scopes: list[str]


class NewKey(TypedDict):
    keyId: str
    apiKey: str


class NewPrincipal(Principal, NewKey):
    pass


class PortalLink(TypedDict):
    url: str
    expiresAt: str
