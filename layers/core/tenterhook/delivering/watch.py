"""Keeping an endpoint's health, and telling the platform what changed."""

from collections.abc import Callable, Sequence

from tenterhook.errors import Unavailable
from tenterhook.log import log_fault
from tenterhook.model.deliveries import Delivery
from tenterhook.model.endpoints import Endpoint
from tenterhook.model.messages import Notice
from tenterhook.rules import health
from tenterhook.services import Services


def update(
    services: Services, endpoint: Endpoint, change: Callable[[Endpoint], health.Told]
) -> Endpoint:
    """Apply a change to the endpoint as it now is. Only the worker that makes it announces it."""
    notices: list[Notice] = []

    def apply(current: Endpoint) -> Endpoint:
        changed, notices[:] = change(current)
        return changed

    saved = services.table.edit(endpoint, apply)
    if saved and notices:
        services.queues.try_send(services.bus.try_put(notices))
    return saved or endpoint


def report(services: Services, endpoint: Endpoint | None, recorded: Sequence[Delivery]) -> None:
    """Announce the deliveries that ended badly. They are recorded already, so this cannot fail."""
    ended = [delivery for delivery in recorded if delivery.status in ("failed", "cancelled")]
    if endpoint and ended:
        try:
            update(services, endpoint, lambda e: health.report(e, ended, services.clock.now()))
        except Unavailable as error:
            log_fault(error)
