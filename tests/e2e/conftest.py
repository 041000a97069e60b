from contextlib import ExitStack

import pytest

from tests.support.api import root_api


@pytest.fixture(scope="session")
def root_of():
    """Gives a stack's API, as its root key sees it."""
    with ExitStack() as clients:
        yield lambda stack: clients.enter_context(root_api(stack))


@pytest.fixture(scope="session")
def api(stack, root_of):
    return root_of(stack)


@pytest.fixture
def integration(api, team):
    return api.principal("integration", [team])


@pytest.fixture(scope="session")
def rest_api(make_stack, root_of):
    return root_of(make_stack(ApiType="REST"))


@pytest.fixture(params=["default", "REST"])
def gateway(request, api):
    """The root key's API behind each kind of API Gateway."""
    return api if request.param == "default" else request.getfixturevalue("rest_api")
