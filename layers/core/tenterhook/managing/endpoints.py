"""Creating, changing and deleting endpoints."""

import secrets
import uuid

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from tenterhook.errors import Conflict, Invalid, NotFound
from tenterhook.formats import FORMATS
from tenterhook.formats.base import Format
from tenterhook.managing import directory, endpoint_inputs
from tenterhook.managing.endpoint_inputs import EndpointChanges, NewEndpoint
from tenterhook.managing.endpoint_rights import check_events, check_owner
from tenterhook.model.endpoints import Endpoint, EndpointId, Health, Secret
from tenterhook.model.fields import given
from tenterhook.model.principals import Principal
from tenterhook.model.record import CounterId, Listing, ListingId
from tenterhook.rights import Rights
from tenterhook.rules import access
from tenterhook.services import Services
from tenterhook.store.changes import Count, Delete, Insert, Withdraw
from tenterhook.store.table import revise
from tenterhook.transport.urls import UrlRefused, origin

MOST_PER_TEAM = 200
#: Secrets that sign at once. Each adds a signature to every request.
MOST_SECRETS = 20


def find(services: Services, caller: Principal, id: str) -> Endpoint:
    endpoint = directory.endpoint(services.table, id.lower())
    if endpoint is None or not access.sees(caller, endpoint):
        raise NotFound("endpoint")
    return endpoint


def create(
    services: Services, caller: Principal, new: NewEndpoint, default_format: str
) -> tuple[Endpoint, str | None]:
    """The endpoint, and its secret if its format has one."""
    access.require_team(caller, new.team_id)
    format = FORMATS.get(default_format if new.format is None else new.format)
    if format is None:
        raise Invalid(f"format: expected one of {', '.join(FORMATS)}.")
    for _ in services.table.races():
        endpoint, secret = _drafted(services, caller, new, format)
        if _insert(services, endpoint):
            break
    return endpoint, secret


def _drafted(
    services: Services, caller: Principal, new: NewEndpoint, format: Format
) -> tuple[Endpoint, str | None]:
    now = services.clock.now()
    blank = Endpoint(
        id=EndpointId(new.team_id, f"{now:011x}{secrets.token_hex(2)}"),
        uuid=str(new.id or uuid.uuid4()),
        url="",
        events=(),
        format=format.name,
        owner=caller.id.name or None,
        created_at=now,
        updated_at=now,
        sandbox=new.sandbox,
    )
    secret = None
    if new.secret is not UNSET or not format.uses_stack_key:
        secret = _make_secret(blank, given(new.secret, None))
    new = replace(new, owner_id=new.owner_id or UNSET)
    return _changed(services, caller, blank, new, secret), secret


def _insert(services: Services, endpoint: Endpoint) -> bool:
    """False if another endpoint, made in the same instant, drew the same ref."""
    listing = Insert(Listing(id=_listing(endpoint), team=endpoint.id.team, ref=endpoint.id.ref))
    counts = [Count(id, 1, limit) for id, limit in _limits(endpoint).items()]
    refused = services.table.transact([listing, *counts, revise(None, endpoint)])
    if refused is listing:
        raise Conflict(f"id: an endpoint {endpoint.uuid} exists already.", "id_taken")
    if isinstance(refused, Count):
        detail = f"teamId: the team has its limit of {refused.limit} {refused.id.name}."
        raise Conflict(detail, "team_full")
    return not refused


def update(
    services: Services, caller: Principal, endpoint: Endpoint, changes: EndpointChanges
) -> Endpoint:
    secret = None if changes.secret is UNSET else _make_secret(endpoint, changes.secret)

    def change(current: Endpoint) -> Endpoint:
        if not access.sees(caller, current):
            raise NotFound("endpoint")
        return _changed(services, caller, current, changes, secret)

    if saved := services.table.edit(endpoint, change):
        return saved
    raise NotFound("endpoint")


def replace_secret(
    services: Services, caller: Principal, endpoint: Endpoint, brought: str | None
) -> tuple[str, Endpoint]:
    secret = _make_secret(endpoint, brought)
    return secret, update(services, caller, endpoint, EndpointChanges(secret=secret))


def _make_secret(endpoint: Endpoint, brought: str | None) -> str:
    return FORMATS[endpoint.format].secret(None if brought is None else brought.strip())


def delete(services: Services, endpoint: Endpoint) -> None:
    """Its history stays in the table until it expires, but nothing leads to it any more."""
    counts = [Count(id, -1) for id in _limits(endpoint)]
    for _ in services.table.races():
        if not services.table.transact([Withdraw(endpoint), Delete(_listing(endpoint)), *counts]):
            return
        latest = services.table.get(endpoint.id)
        if latest is None:
            return
        endpoint = latest


def _changed(
    services: Services,
    caller: Principal,
    old: Endpoint,
    changes: NewEndpoint | EndpointChanges,
    secret: str | None,
) -> Endpoint:
    rights, now = Rights(services), services.clock.now()
    new = replace(
        old,
        events=tuple(dict.fromkeys(given(changes.events, old.events))),
        owner=given(changes.owner_id, old.owner),
        name=given(changes.name, old.name),
        controls=endpoint_inputs.controls(changes, old.controls, FORMATS[old.format]),
    )
    if new.owner != old.owner:
        check_owner(rights, caller, old.id.team, new.owner)
    url = given(changes.url, old.url)
    # Which events pass a filter tells whoever set it what their data holds.
    probes = new.controls.filter not in (None, old.controls.filter)
    if secret or probes or (url, new.events, new.owner) != (old.url, old.events, old.owner):
        check_events(services, rights, caller, new, are_new=new.events != old.events)
    if url != old.url or not url:
        new = _moved(services, new, url)
    if changes.headers is not UNSET:
        new = _with_headers(services, new, changes.headers or {})
    endpoint_inputs.check_header_names(new.header_names, new.controls.header_prefix)
    if secret:
        new = _with_secret(services, new, secret, now)
    if changes.disabled is not UNSET and changes.disabled != bool(old.disabled):
        new = replace(new, disabled="paused" if changes.disabled else None, health=_fresh(old))
    return old if new == old else replace(new, updated_at=now)


def _moved(services: Services, endpoint: Endpoint, url: str) -> Endpoint:
    try:
        url = services.guard.admit(url)
        if objection := FORMATS[endpoint.format].url_objection(url):
            raise UrlRefused(objection)
    except UrlRefused as refusal:
        raise Invalid(f"url: {refusal}.", "url_refused") from None
    if endpoint.url and origin(url) != origin(endpoint.url):
        # They are credentials for the old origin, and whoever moves the URL may not know them.
        endpoint = _with_headers(services, endpoint, {})
    return replace(endpoint, url=url, health=_fresh(endpoint))


def _fresh(endpoint: Endpoint) -> Health:
    """A clean slate for the receiver, but not for the allowance of notices."""
    return replace(endpoint.health, failing_since=0, unresponsive=False, probing_until=0)


def _with_headers(services: Services, endpoint: Endpoint, headers: dict[str, str]) -> Endpoint:
    clean = endpoint_inputs.clean_headers(headers)
    sealed = (
        services.vault.seal(msgspec.json.encode(clean), endpoint.id, "headers") if clean else b""
    )
    return replace(endpoint, sealed_headers=sealed, header_names=tuple(clean))


def _with_secret(services: Services, endpoint: Endpoint, secret: str, now: int) -> Endpoint:
    overlap, vault = FORMATS[endpoint.format].secret_overlap, services.vault
    replaced = (Secret(old.sealed, old.until or now + overlap) for old in endpoint.secrets)
    signing = [
        old
        for old in replaced
        if old.until > now and vault.open(old.sealed, endpoint.id, "secret") != secret.encode()
    ]
    if len(signing) >= MOST_SECRETS:
        detail = f"secret: {MOST_SECRETS} secrets are signing already; each stops after a day."
        raise Conflict(detail, "too_many_secrets")
    current = Secret(vault.seal(secret.encode(), endpoint.id, "secret"))
    return replace(endpoint, secrets=(current, *signing))


def _listing(endpoint: Endpoint) -> ListingId:
    return ListingId(directory.ENDPOINTS, endpoint.uuid)


def _limits(endpoint: Endpoint) -> dict[CounterId, int]:
    limits = {CounterId(endpoint.id.team, "endpoints"): MOST_PER_TEAM}
    if most := FORMATS[endpoint.format].most_per_team:
        limits[CounterId(endpoint.id.team, f"{endpoint.format} endpoints")] = most
    return limits
