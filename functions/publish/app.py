"""Publishing over HTTP."""

from typing import Any

from tenterhook.api.gateway import serve
from tenterhook.api.routes.publishing import router
from tenterhook.services import Services

services = Services.for_lambda()


def handler(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return serve(services, router, event)
