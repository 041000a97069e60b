"""Publishing through the intake queue, where IAM has already decided who may."""

from collections.abc import Sequence

from msgspec.structs import replace

from tenterhook.aws.queues import Received
from tenterhook.errors import Problem, Unavailable
from tenterhook.log import log_fault, logger
from tenterhook.model.events import Event
from tenterhook.model.parsing import parse
from tenterhook.publishing.drafts import LARGEST_REQUEST, NewEvent
from tenterhook.publishing.publish import accept, check
from tenterhook.rights import Rights
from tenterhook.services import Services


def take_in(services: Services, messages: Sequence[Received]) -> list[Received]:
    """Publish each message or set it aside with its reason. Return those to try again."""
    rights = Rights(services)
    drafts: dict[Received, Event] = {}
    problems: dict[Received, Problem] = {}
    for message in messages:
        try:
            new = parse(message.body.encode(), NewEvent, LARGEST_REQUEST)
            new = replace(new, event_id=new.event_id or message.id)
            (drafts[message],) = check(services, rights, [new])
        except Problem as problem:
            problems[message] = problem
    try:
        results = zip(drafts, accept(services, rights, list(drafts.values())), strict=True)
        problems |= {message: result for message, result in results if isinstance(result, Problem)}
    except Unavailable as error:
        problems |= dict.fromkeys(drafts, error)
    return [one for one, problem in problems.items() if not _reject(services, one, problem)]


def _reject(services: Services, message: Received, problem: Problem) -> bool:
    """Set a message aside, unless the fault was ours."""
    # SQS refuses some characters in an attribute, and a detail may quote a field's name.
    reason = f"{problem.code}: {problem.detail}".encode("unicode_escape").decode()
    try:
        if isinstance(problem, Unavailable):
            raise problem
        services.queues.set_aside(services.settings.intake_rejects_queue_url, message.body, reason)
    except Unavailable as error:
        log_fault(error)
        return False
    logger.warning("rejected", extra={"code": problem.code, "sqs_message": message.id})
    return True
