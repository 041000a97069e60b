from concurrent.futures import Future, ThreadPoolExecutor

import pytest
from botocore.retries.standard import ExponentialBackoff

from tests.faults.faulty_world import FaultyWorld


def _run_at_once(_pool, call, /, *arguments, **keywords):
    future = Future()
    try:
        future.set_result(call(*arguments, **keywords))
    except Exception as error:
        future.set_exception(error)
    return future


@pytest.fixture
def in_turn(monkeypatch):
    """Threads take turns, so that "the third call" is always the same one and nothing outlives
    a killed invocation. The SDK retries without its pauses."""
    monkeypatch.setattr(ThreadPoolExecutor, "submit", _run_at_once)
    monkeypatch.setattr(ExponentialBackoff, "delay_amount", lambda *_: 0)


@pytest.fixture
def faulty(in_turn):
    with FaultyWorld() as world:
        yield world
        assert not world.violations
