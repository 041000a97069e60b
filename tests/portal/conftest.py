import pytest

from tests.portal.browser import Portal, chromium
from tests.support.api import root_api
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
    with root_api(stack) as root:
        yield root


@pytest.fixture
def owner(root, team):
    return root.principal("integration", [team])


@pytest.fixture
def world():
    """`Portal.serve_from` answers for its address, so nothing is dialled."""
    with World(public_url="https://127.0.0.1/live") as world:
        yield world
