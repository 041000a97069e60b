"""`tenterhook replay` and `tenterhook recover`: sending events again."""

from typing import Annotated

import typer

from tenterhook_cli import options
from tenterhook_cli.failures import Failure
from tenterhook_cli.options import EndpointId, EventId, moment, optional_moment
from tenterhook_cli.run import Run
from tenterhook_cli.waiting import followed

Key = Annotated[
    str | None,
    typer.Option("--key", help="An idempotency key: with the same one, a rerun sends no more."),
]


def replay(run: Run, id: EndpointId, event_id: EventId, key: Key = None) -> None:
    """Deliver an event to an endpoint again."""
    run.out.result(run.client.deliveries.replay(id, event_id, key), f"Queued {event_id} again.")


def recover(
    run: Run,
    id: EndpointId,
    since: options.Since,
    until: options.Until = None,
    missed: Annotated[
        bool, typer.Option(help="Also send what was published while the endpoint was off.")
    ] = True,
    key: Key = None,
    wait: options.Wait = True,
) -> None:
    """Replay all that an endpoint failed to get in a span of time."""
    deliveries = run.client.deliveries
    job = deliveries.recover(
        id,
        moment(since or "", "--since"),
        optional_moment(until, "--until"),
        include_missed=missed,
        idempotency_key=key,
    )
    if wait:
        label = "Replayed {replayed:,}, skipped {skipped:,}"
        job = followed(run.out, job, lambda: deliveries.recovery(id, job["id"]), label)
    run.out.record(job)
    if job["status"] == "stopped":
        raise Failure(f"the recovery stopped before its end: {job['reason']}.")
