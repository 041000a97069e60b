from contextlib import ExitStack

import httpx
import pytest

from tests.support.api import Api, unique


@pytest.fixture(scope="session")
def root_of():
    """Gives a stack's API, as its root key sees it."""
    with ExitStack() as clients:

        def root(stack):
            http = clients.enter_context(httpx.Client(base_url=stack.url, timeout=60))
            return Api(http, stack.root_key)

        yield root


@pytest.fixture(scope="session")
def api(stack, root_of):
    return root_of(stack)


@pytest.fixture
def team():
    return unique("team")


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
