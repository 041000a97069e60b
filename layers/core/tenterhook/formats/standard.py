"""Standard Webhooks 1.0, with symmetric signatures."""

import base64
import hmac
import secrets
from collections.abc import Sequence

import msgspec

from tenterhook.errors import Invalid
from tenterhook.formats.base import Format, Signing, with_data
from tenterhook.model.endpoints import Endpoint
from tenterhook.model.events import Event
from tenterhook.model.time import DAY, SECOND, iso

_PREFIX = "whsec_"
_KEY_BYTES = range(16, 129)


def _key(secret: str) -> bytes:
    text = secret.removeprefix(_PREFIX).rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)


class Standard(Format):
    name = "standard"
    ladder = (5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400)
    timeout_seconds = 15
    honours_retry_after = True
    secret_overlap = DAY
    disable_after = 5 * DAY
    remembers_missed = True
    reshapes = True

    def body(self, endpoint: Endpoint, events: Sequence[Event]) -> bytes:
        (event,) = events
        if not endpoint.controls.envelope:
            return event.data
        at = iso(event.occurred_at)
        return msgspec.json.encode(with_data(event, type=event.type, timestamp=at))

    def sign(self, signing: Signing) -> tuple[str, dict[str, str]]:
        event_id, timestamp = signing.event.id.event_id, str(signing.now // SECOND)
        content = f"{event_id}.{timestamp}.".encode() + signing.body
        signatures = (hmac.digest(_key(secret), content, "sha256") for secret in signing.secrets)
        prefix = signing.endpoint.controls.header_prefix or "webhook-"
        return signing.endpoint.url, {
            f"{prefix}id": event_id,
            f"{prefix}timestamp": timestamp,
            f"{prefix}signature": " ".join(
                f"v1,{base64.b64encode(s).decode()}" for s in signatures
            ),
        }

    def secret(self, brought: str | None) -> str:
        try:
            key = secrets.token_bytes(32) if brought is None else _key(brought)
        except ValueError:
            key = b""
        if len(key) not in _KEY_BYTES:
            raise Invalid(f"secret: expected {_PREFIX} and the base64 of 16 to 128 bytes.")
        return _PREFIX + base64.b64encode(key).decode()
