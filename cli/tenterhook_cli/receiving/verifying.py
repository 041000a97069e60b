"""Checking a request as a customer would, in whichever format the endpoint has."""

from dataclasses import dataclass
from urllib.parse import parse_qsl

from tenterhook_cli.receiving.server import Arrival
from tenterhook_client import Client, verify
from tenterhook_client.shapes import Endpoint, Json


@dataclass(frozen=True)
class Received:
    #: Macaaw's format does not carry one.
    event_id: str | None
    type: str
    data: Json


def verified(client: Client, endpoint: Endpoint, arrival: Arrival) -> list[Received]:
    """The events in a request, or a `VerificationError`. `endpoint` is as it was created."""
    body, headers = arrival.body, arrival.headers
    match endpoint["format"]:
        case "standard":
            event = verify.standard(body, headers, endpoint["secret"])
            ids = (value for name, value in headers.items() if name.lower() == "webhook-id")
            return [Received(next(ids, None), event["type"], event["data"])]
        case "rakesign":
            event = verify.rakesign(
                body,
                headers,
                client.jwks(),
                team_id=endpoint["teamId"],
                endpoint_id=endpoint["id"],
                sandbox=endpoint["sandbox"],
            )
            return [Received(event["eventId"], event["type"], event["data"])]
        case "macaaw":
            signature = dict(parse_qsl(arrival.query)).get("signature")
            events = verify.macaaw(body, signature, endpoint["secret"])
            return [Received(None, event["event"], event["data"]) for event in events]
