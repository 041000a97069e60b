"""Who may own an endpoint, and who may point events at one."""

from tenterhook.errors import Forbidden, Invalid
from tenterhook.managing.event_types import all_types
from tenterhook.model.endpoints import Endpoint
from tenterhook.model.events import TEST_TYPE, EventTypeId
from tenterhook.model.principals import Principal, PrincipalId
from tenterhook.rights import Rights
from tenterhook.rules import access
from tenterhook.services import Services


def check_owner(rights: Rights, caller: Principal, team: str, name: str | None) -> None:
    if name == caller.id.name or (name is None and caller.role == "root"):
        return
    if caller.role == "integration" or name is None:
        raise Forbidden("ownerId: this key may not give an endpoint that owner.", "missing_role")
    owner = rights.get(PrincipalId(name))
    if owner is None or owner.role == "publisher" or not access.in_team(owner, team):
        raise Invalid(f"ownerId: the team {team} has no principal {name} that can own endpoints.")


def check_events(
    services: Services, rights: Rights, caller: Principal, endpoint: Endpoint, are_new: bool
) -> None:
    """The caller needs the read scope of everything that the endpoint can receive.

    A list that was set earlier may name types that have since been deleted.
    """
    named = [name for name in endpoint.events if not name.endswith("*")]
    rights.load(EventTypeId(name, "brief") for name in named)
    for name in named:
        event_type = rights.event_type(name)
        if are_new and (event_type.deleted or name == TEST_TYPE):
            raise Invalid(f"events: {name} is not a known event type.", "unknown_event_type")
        access.require_scope(caller, event_type.scope)

    wildcards = [pattern for pattern in endpoint.events if pattern.endswith("*")]
    types = list(all_types(services)) if wildcards else []
    owner = rights.get(PrincipalId(endpoint.owner)) if endpoint.owner else None
    for pattern in wildcards:
        matched = [one for one in types if access.subscribes([pattern], one.id.name)]
        if are_new and not matched and pattern != "*":
            raise Invalid(f"events: {pattern} matches no event type.", "unknown_event_type")
        receivable = [one for one in matched if not owner or access.has_scope(owner, one.scope)]
        for event_type in receivable or matched:
            access.require_scope(caller, event_type.scope)
