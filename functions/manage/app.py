"""The whole API. Publishing arrives here only by a path with a stray slash."""

from typing import Any

from tenterhook.api.all_routes import router
from tenterhook.api.gateway import serve
from tenterhook.services import Services

services = Services.for_lambda()


def handler(event: dict[str, Any], _context: object) -> dict[str, Any]:
    return serve(services, router, event)
