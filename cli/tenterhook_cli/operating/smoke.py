"""One event's whole way through a deployed stack, under a team that is made up for it."""

import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress

from tenterhook_cli import tables
from tenterhook_cli.failures import Failure
from tenterhook_cli.waiting import polls
from tenterhook_client import Client, Event, NotFound
from tenterhook_client.shapes import Format

TYPE = "tenterhook.smoke"


def smoke(
    client: Client,
    url: str,
    format: Format,
    secret: str | None,
    seconds: float,
    passed: Callable[[str], None],
) -> None:
    """Raises at the first step that fails. Its endpoint and event type go whatever happens."""
    client.health()
    passed("the API answers and can read its table")
    if not client.jwks()["keys"]:
        raise Failure("no signing key is published.")
    passed("a signing key is published")
    id = str(uuid.uuid4())
    team = f"smoke-{id[:8]}"
    with ExitStack() as undo:
        client.event_types.put(TYPE, description="Exists while `tenterhook smoke` runs.")
        undo.callback(_remove, lambda: client.event_types.delete(TYPE, force=True))
        undo.callback(_remove, lambda: client.endpoints.delete(id))
        client.endpoints.create(url, team, [TYPE], id=id, format=format, secret=secret)
        passed(f"the receiver is registered for the team {team}")
        event = Event(team, TYPE, {"id": team})
        if client.publish(event)["deliveries"] != 1:
            raise Failure("the event was accepted, but not for the receiver.")
        passed(f"the event {event.event_id} is accepted")
        passed(f"it is delivered: {_attempt(client, id, False, seconds)}")
        client.deliveries.replay(id, event.event_id)
        passed(f"its replay is delivered: {_attempt(client, id, True, seconds)}")


def _attempt(client: Client, endpoint_id: str, replay: bool, seconds: float) -> str:
    for _ in polls(seconds):
        for attempt in client.deliveries.attempts(endpoint_id):
            if attempt["replay"] == replay and attempt["attempt"] == 1:
                result = f"{tables.attempt_result(attempt)}, in {attempt['durationMs']} ms"
                if not attempt["ok"]:
                    raise Failure(f"the receiver did not take the delivery: {result}.")
                return result
    raise Failure(f"no attempt was recorded within {seconds:g} s. See `tenterhook status`.")


def _remove(delete: Callable[[], None]) -> None:
    with suppress(NotFound):
        delete()
