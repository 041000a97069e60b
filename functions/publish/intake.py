"""Publishing through the intake queue."""

from typing import Any

from tenterhook.aws.queues import Received, batch_response
from tenterhook.publishing.intake import take_in
from tenterhook.services import Services

services = Services.for_lambda()


def handler(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return batch_response(take_in(services, Received.from_lambda(event)))
