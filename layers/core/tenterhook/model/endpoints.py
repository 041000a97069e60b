"""Where a team's events go."""

from typing import Literal

from msgspec import Struct

from tenterhook.model.record import Id, Record

DisabledReason = Literal["paused", "gone", "failing"]


class EndpointId(Id["Endpoint"], frozen=True):
    team: str
    #: Made from the time of creation and never reused, unlike the public id that a caller may
    #: choose, so a new endpoint cannot inherit a deleted one's history or queued deliveries.
    ref: str


class Secret(Struct, frozen=True, array_like=True):
    sealed: bytes
    #: When a replaced secret stops signing; 0 for the current one.
    until: int = 0


class Controls(Struct, frozen=True, omit_defaults=True):
    """Optional settings. With none of them set, an endpoint behaves as its format specifies."""

    filter: str | None = None
    rate_limit: int | None = None
    retry_schedule: tuple[int, ...] | None = None
    timeout_seconds: int | None = None
    envelope: bool = True
    header_prefix: str | None = None


class Health(Struct, frozen=True, omit_defaults=True):
    """What workers have seen of the receiver. It is written only when it changes."""

    failing_since: int = 0
    #: When `endpoint.failing` last went out.
    announced_at: int = 0
    #: The circuit is open: attempts go one at a time until one is answered.
    unresponsive: bool = False
    probing_until: int = 0
    notice_hour: int = 0
    notices: int = 0
    #: The marks of its latest notices, oldest first.
    marks: tuple[int, ...] = ()


class Endpoint(Record, frozen=True, kw_only=True):
    id: EndpointId
    uuid: str
    url: str
    events: tuple[str, ...]
    format: str
    owner: str | None
    created_at: int
    updated_at: int
    name: str | None = None
    sandbox: bool = False
    disabled: DisabledReason | None = None
    secrets: tuple[Secret, ...] = ()
    sealed_headers: bytes = b""
    header_names: tuple[str, ...] = ()
    controls: Controls = Controls()
    health: Health = Health()


class PaceId(Id["Pace"], frozen=True):
    team: str
    ref: str


class Pace(Record, frozen=True, kw_only=True):
    """The send times that workers have taken under an endpoint's rate limit."""

    id: PaceId
    next_send: float = 0
    #: When the last deferred delivery comes back.
    line_end: float = 0
