"""`tenterhook teams`: restrictions and erasure."""

from typing import Annotated

import typer

from tenterhook_cli.command import group
from tenterhook_cli.failures import BadInput, Failure
from tenterhook_cli.options import Wait, Yes, names
from tenterhook_cli.run import Run
from tenterhook_cli.waiting import followed

TeamId = Annotated[str, typer.Argument(metavar="TEAM", help="The team's id.")]
Resource = Annotated[str, typer.Argument(help="The resource's id, such as a document's.")]


def restrict(
    run: Run,
    team: TeamId,
    resource: Resource,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="PRINCIPAL", help="Who may get them. Repeat it, or use commas."),
    ] = None,
    nobody: Annotated[bool, typer.Option("--nobody", help="Let no endpoint get them.")] = False,
) -> None:
    """Keep a resource's events to the endpoints of some principals."""
    if bool(names(allow)) == nobody:
        raise BadInput("pass either --allow or --nobody.")
    run.out.record(run.client.teams.restrict(team, resource, names(allow)))


def unrestrict(run: Run, team: TeamId, resource: Resource) -> None:
    """Lift a resource's restriction."""
    run.client.teams.unrestrict(team, resource)
    document = {"teamId": team, "resourceId": resource, "restricted": False}
    run.out.result(document, f"{resource} is not restricted.")


def erase(run: Run, team: TeamId, yes: Yes = False, wait: Wait = True) -> None:
    """Erase a team's endpoints, events, history and keys. This cannot be undone."""
    teams = run.client.teams
    if not yes:
        run.confirm(f"This erases all that {run.url} holds for the team {team}.", team)
    job = teams.erase(team)
    if wait:
        label = "Read {scanned:,} items, deleted {deleted:,}"
        job = followed(run.out, job, lambda: teams.erasure(team), label)
    run.out.record(job)
    if job["status"] == "stopped":
        raise Failure("the erasure stopped before its end. Run this again.")


def erasure(run: Run, team: TeamId) -> None:
    """Show how far a team's erasure has come."""
    run.out.record(run.client.teams.erasure(team))


app = group("What the platform does to a team as a whole.", restrict, unrestrict, erase, erasure)
