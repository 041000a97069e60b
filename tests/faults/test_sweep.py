"""Every AWS call of every scenario meets every fault in turn."""

from contextlib import contextmanager

import pytest

from tests.faults.faults import FAULTS, befalls
from tests.faults.scenarios import SCENARIOS


def sweep(world, scenario, faults=FAULTS):
    with contextmanager(scenario)(world) as (act, check):
        restore = world.snapshot()
        restore()
        act()
        calls = list(world.aws.calls)
        world.settle()
        check()
        trials = [
            (number, fault)
            for number, call in enumerate(calls)
            for fault in faults
            if befalls(fault, call) and not _between_shards(calls, number)
        ]
        for number, fault in trials:
            restore()
            world.arm(fault, after=number)
            try:
                act()
                assert world.strikes == 1
                world.settle()
                check()
            except AssertionError as error:
                error.add_note(f"{fault.__name__} at call {number}: {calls[number]}")
                raise


def _between_shards(calls, number):
    """One read of many shards is tried at its first query and its last."""
    return [call.operation for call in calls[max(number - 1, 0) : number + 2]] == ["Query"] * 3


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_no_single_fault_breaks_a_guarantee(faulty, scenario):
    sweep(faulty, scenario)
