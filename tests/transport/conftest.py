import pytest
import trustme

from tenterhook.transport.guard import Guard
from tenterhook.transport.sender import Sender
from tests.support.receiver import Receiver
from tests.transport.network import NAMES, Network


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def authority_file(authority, tmp_path_factory):
    path = tmp_path_factory.mktemp("authority") / "ca.pem"
    authority.cert_pem.write_to_path(path)
    return path


@pytest.fixture(scope="module")
def receiver(authority):
    with Receiver(authority, names=NAMES) as receiver:
        yield receiver


@pytest.fixture
def network(receiver):
    return Network(receiver)


@pytest.fixture
def sender(network, authority_file):
    """A sender with the guard's production defaults, on the made-up network."""
    guard = Guard(resolver=network.resolve)
    sender = Sender(guard, authority_file, network.connect, clock=lambda: network.now)
    yield sender
    sender.close()
