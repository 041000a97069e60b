import io
from types import SimpleNamespace

import pytest

from tests.cli.running import aws_environment
from tests.support.served import served
from tests.support.world import ROOT_KEY


@pytest.fixture
def api(world, monkeypatch):
    """Points the command at the world's API."""
    # The world's log must not mix with the output of a command in this process.
    monkeypatch.setattr("tenterhook.log.sys", SimpleNamespace(stdout=io.StringIO()))
    with served(world) as server:
        monkeypatch.setenv("TENTERHOOK_URL", server.url)
        monkeypatch.setenv("TENTERHOOK_API_KEY", ROOT_KEY)
        yield server


@pytest.fixture
def aws(emulator, monkeypatch):
    """Lets `--stack` find the emulator's stacks."""
    for name, value in aws_environment(emulator).items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="module")
def own_stack(make_stack):
    """For tests that act on a stack as a whole."""
    return make_stack()
