import httpx
import pytest

from tests.portal.browser import Portal, chromium
from tests.support.api import Api, unique
from tests.support.world import World


# Not for the session: Playwright keeps an event loop running in this thread while it is open.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def portal(browser):
    portal = Portal(browser)
    yield portal
    portal.context.close()
    assert portal.faults == []


@pytest.fixture(scope="module")
def root(stack):
    with httpx.Client(base_url=stack.url, trust_env=False, timeout=60) as http:
        yield Api(http, stack.root_key)


@pytest.fixture
def team():
    return unique("team")


@pytest.fixture
def owner(root, team):
    return root.principal("integration", [team])


@pytest.fixture
def world():
    """`Portal.serve_from` answers for its address, so nothing is dialled."""
    with World(public_url="https://127.0.0.1/live") as world:
        yield world
