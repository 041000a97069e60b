"""200 deliveries for one team's hanging receiver, and another team's events behind them."""

import time

from tenterhook.formats import FORMATS
from tests.faults.invariants import event
from tests.support.receiver import HANG

MOST_SECONDS = 2
BACKLOG, LATER_EVENTS = 200, 25


def run(rig, _share):
    receiver = rig.receiver
    hanging, healthy = receiver.path(HANG), receiver.path()
    stuck = rig.root.endpoint("stuck", receiver.url(hanging))
    rig.root.endpoint("other", receiver.url(healthy))

    rig.publish([event(f"e{number}", "stuck") for number in range(BACKLOG)])
    rig.root.publish("other")
    timed_out = receiver.wait_for(hanging)[0].arrived_at + FORMATS["rakesign"].timeout_seconds
    behind = receiver.wait_for(healthy, timeout=300)[0].arrived_at - timed_out

    # Long enough for the backlog to come round again, and for two probes.
    later = []
    for count in range(2, LATER_EVENTS + 2):
        sent = time.time()
        rig.root.publish("other")
        later.append(receiver.wait_for(healthy, count, timeout=300)[-1].arrived_at - sent)
        time.sleep(1)

    receiver.release(hanging)
    ends = [row["status"] for row in rig.root.settled(stuck, BACKLOG, timeout=300)]
    figures = {
        "seconds from the first timeout to the other team's event": round(behind, 2),
        f"slowest of its next {LATER_EVENTS} events, in seconds": round(max(later), 2),
        "delivered once the receiver answered": ends.count("succeeded"),
    }
    return figures, max(behind, *later) <= MOST_SECONDS and ends == ["succeeded"] * BACKLOG
