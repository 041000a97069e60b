import pytest

from tenterhook_client import Client
from tests.client.service import Service
from tests.support.receiver import Receiver


@pytest.fixture(scope="module")
def plain_server():
    with Receiver(None) as server:
        yield server


@pytest.fixture
def service(plain_server):
    return Service(plain_server)


@pytest.fixture
def waits():
    return []


@pytest.fixture
def client(service, waits):
    with Client(service.url, "KEY", retries=3, sleep=waits.append) as client:
        yield client
