"""What goes to a receiver and what comes back."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

EXCERPT_BYTES = 512
LONGEST_POST_SECONDS = 60

ErrorCode = Literal[
    "timeout", "dns", "tls", "connection", "blocked", "too_many_redirects", "http_status"
]


class Post(Struct, frozen=True, kw_only=True):
    """One signed request, and the rules for sending it."""

    url: str
    body: bytes
    headers: Mapping[str, str]
    #: The endpoint's own headers. They never follow a redirect to another origin.
    origin_headers: Mapping[str, str] = {}
    #: Seconds for each hop. All hops together get `LONGEST_POST_SECONDS` at most.
    timeout: float
    max_redirects: int = 0


class Reply(Struct, frozen=True, kw_only=True):
    """How a `Post` ended. Whether its status is a success is for the format to say."""

    #: The final status, or None if none arrived.
    status: int | None = None
    #: Why no final answer was reached. The transport never reports `http_status`.
    error: ErrorCode | None = None
    #: The cause in a few fixed words. It never quotes the URL.
    detail: str | None = None
    excerpt: bytes = b""
    retry_after: str | None = None
    duration_ms: int = 0
