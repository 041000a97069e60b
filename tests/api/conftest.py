import pytest

from tests.api.scene import Scene


@pytest.fixture(scope="module")
def scene():
    with Scene() as scene:
        yield scene
