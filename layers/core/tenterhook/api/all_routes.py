"""Every route of the API."""

from typing import Any

from tenterhook.api import openapi
from tenterhook.api.routes import (
    endpoints,
    event_types,
    explanations,
    history,
    portal,
    principals,
    publishing,
    replays,
    service,
    stats,
    subscription_events,
    subscriptions,
    teams,
)
from tenterhook.api.routing import PUBLIC, Router
from tenterhook.services import Services

router = Router("Service")
router.include(
    publishing.router,
    endpoints.router,
    history.router,
    explanations.router,
    stats.router,
    replays.router,
    principals.router,
    event_types.router,
    teams.router,
    subscriptions.router,
    subscription_events.router,
    service.router,
    portal.router,
)


@router.route("GET", "/v1/openapi.json", PUBLIC)
def get_openapi(services: Services) -> dict[str, Any]:
    """Describe the API, in OpenAPI 3.1."""
    return openapi.document(router.routes, services.settings.public_url)
