"""Cleanup, rescue and background chores."""

from collections.abc import Mapping
from typing import Any

from tenterhook.aws.context import LambdaContext
from tenterhook.services import Services
from tenterhook.upkeep.tasks import run

services = Services.for_lambda()


def handler(event: dict[str, Any], context: LambdaContext) -> Mapping[str, object]:
    return run(services, event, services.clock.now() + context.get_remaining_time_in_millis())
