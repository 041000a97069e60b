"""Send: sign a parcel, post it, and turn the reply into each delivery's next step."""

from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from tenterhook import signing_keys
from tenterhook.delivering.gates import Parcel, hop_seconds
from tenterhook.delivering.steps import Step, ended, waiting
from tenterhook.formats import FORMATS
from tenterhook.formats.base import Signing
from tenterhook.log import logger
from tenterhook.model.deliveries import Attempt
from tenterhook.model.wire import Post
from tenterhook.rights import Rights
from tenterhook.rules.ladder import Finish, judge, next_step
from tenterhook.services import Services


@dataclass(frozen=True, slots=True)
class Sent:
    parcel: Parcel
    attempt: Attempt
    retry_after: str | None


def prepare(services: Services, rights: Rights, parcel: Parcel) -> Post:
    endpoint, now, vault = parcel.endpoint, services.clock.now(), services.vault
    format = FORMATS[endpoint.format]
    events = [due.event for due in parcel.dues]
    body = format.body(endpoint, events)
    secrets = [
        vault.open(secret.sealed, endpoint.id, "secret").decode()
        for secret in endpoint.secrets
        if not 0 < secret.until <= now
    ]
    stack_key = None
    if format.uses_stack_key:
        ring = signing_keys.ring(services, rights.get(signing_keys.RING))
        stack_key = signing_keys.signer(services, ring)
    signing = Signing(endpoint, events[0], body, now, services.settings, secrets, stack_key)
    url, headers = format.sign(signing)
    headers |= {
        "Content-Type": "application/json",
        "User-Agent": format.user_agent(services.settings),
    }
    own = endpoint.sealed_headers and vault.open(endpoint.sealed_headers, endpoint.id, "headers")
    return Post(
        url=url,
        body=body,
        headers=headers,
        origin_headers=msgspec.json.decode(own) if own else {},
        timeout=hop_seconds(endpoint),
        max_redirects=format.max_redirects,
    )


def send(services: Services, parcel: Parcel, post: Post) -> Sent:
    if parcel.not_before:
        services.clock.sleep(parcel.not_before - services.clock.now())
    started = services.clock.now()
    reply = services.sender.send(post)
    return Sent(parcel, judge(FORMATS[parcel.endpoint.format], reply, started), reply.retry_after)


def steps_after(services: Services, sent: Sent, chance: float) -> list[Step]:
    endpoint, attempt, now = sent.parcel.endpoint, sent.attempt, services.clock.now()
    format, settings = FORMATS[endpoint.format], services.settings
    steps = []
    for due in sent.parcel.dues:
        tried = replace(due.delivery, attempts=(*due.delivery.attempts, attempt))
        number = len(tried.attempts)
        then = next_step(format, endpoint.controls, number, attempt, sent.retry_after, chance)
        if isinstance(then, Finish):
            steps.append(due.step(ended(tried, then.status, then.reason, now, settings.retention)))
        else:
            due_at = now + int(then.wait / settings.time_scale)
            steps.append(due.step(waiting(tried, "retrying", due_at), then.wait))
        line = {
            "team": endpoint.id.team,
            "endpoint": endpoint.uuid,
            "event": tried.id.event_id,
            "format": format.name,
            "attempt": number,
            "ok": attempt.error is None,
            "status": attempt.status,
            "error": attempt.error,
            "ms": attempt.duration,
        }
        logger.info("attempt", extra=line)
    return steps
