"""10,000 events, each to three flaky receivers in three formats, while workers are killed."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tenterhook.formats import FORMATS
from tenterhook_client import VerificationError, verify
from tests.faults.invariants import event
from tests.support.receiver import Answer

EVENTS, TEAMS = 10_000, 10
SECONDS_BETWEEN_KILLS, MOST_SECONDS = 3, 1800
#: Each with its chance in a hundred.
_ANSWERS = [
    (Answer(200), 70),
    (Answer(200, close=True), 5),
    (Answer(200, delay=0.3), 5),
    (Answer(500), 12),
    (Answer(429), 4),
    (Answer(0, raw=lambda _socket: None, close=True), 4),
]


class Flaky:
    """One endpoint's receiver. It verifies each request, and counts what it has taken."""

    def __init__(self, rig, team, format, jwks):
        self.format, self.team, self._jwks = format, team, jwks
        self.posted, self.taken, self.forged = Counter(), Counter(), 0
        self._random, self._lock = random.Random(f"{team} {format}"), threading.Lock()
        url = rig.receiver.url(rig.receiver.path(self._answer))
        self.endpoint = rig.root.endpoint(team, url, format=format)

    def _answer(self, request):
        with self._lock:
            try:
                ids = [one["data"]["documentId"] for one in self._verified(request)]
            except VerificationError:
                self.forged += 1
                return 401
            (answer,) = self._random.choices(*zip(*_ANSWERS, strict=True))
            self.posted.update(ids)
            self.taken.update(ids if answer.status == 200 else ())
            return answer

    def _verified(self, request):
        body, headers, endpoint = request.body, dict(request.headers), self.endpoint
        if self.format == "macaaw":
            return verify.macaaw(body, request.params.get("signature"), endpoint["secret"])
        if self.format == "standard":
            return [verify.standard(body, headers, endpoint["secret"])]
        ids = {"team_id": self.team, "endpoint_id": endpoint["id"]}
        return [verify.rakesign(body, headers, self._jwks, **ids)]


def run(rig, share):
    jwks, teams = rig.root.get("/v1/webhooks/jwks.json"), [f"team-{n}" for n in range(TEAMS)]
    receivers = [Flaky(rig, team, format, jwks) for team in teams for format in FORMATS]
    events = [event(f"e{n}", teams[n % TEAMS]) for n in range(int(EVENTS * share))]
    rig.shorten_visibility("Delivery", 45)
    with ThreadPoolExecutor(1) as publisher:
        published = publisher.submit(rig.publish, events)
        kills = _kill_until_quiet(rig, published)
    published.result()

    counts = Counter(dict.fromkeys(["lost", "left pending", "duplicates"], 0))
    for receiver in receivers:
        rows = {row["eventId"]: row for row in rig.root.deliveries(receiver.endpoint, limit=100)}
        for id in (one["eventId"] for one in events if one["teamId"] == receiver.team):
            counts[_fate(receiver, id, rows.get(id))] += 1
            counts["duplicates"] += max(receiver.taken[id] - 1, 0)
    figures = {
        "events": len(events),
        "deliveries": len(events) * len(FORMATS),
        "workers killed": kills,
        "times an event was posted": sum(one.posted.total() for one in receivers),
        "did not verify": sum(one.forged for one in receivers),
        "dead letters left": rig.queued("DeadLetter") + rig.queued("Parked"),
        **counts,
    }
    harm = ("lost", "left pending", "did not verify", "dead letters left")
    return figures, kills > 0 and not any(figures[name] for name in harm)


def _kill_until_quiet(rig, published):
    chance, kills, deadline = random.Random(0), 0, time.monotonic() + MOST_SECONDS
    # No wait is over ten seconds at this time scale, so an empty queue then means the end.
    busy_at = time.monotonic()
    while (now := time.monotonic()) < min(deadline, busy_at + 15):
        time.sleep(chance.uniform(0, 2 * SECONDS_BETWEEN_KILLS))
        if rig.queued("DeadLetter"):
            rig.stack.invoke("Sweep", {"task": "rescue"})
        if rig.queued("Delivery") or not published.done():
            kills += rig.kill_one("Deliver", chance)
            busy_at = now
    return kills


def _fate(receiver, id, row):
    """The history is believed only where the receiver's own count bears it out."""
    rungs = len(FORMATS[receiver.format].ladder) + 1
    if row and row["status"] == "pending":
        return "left pending"
    if row and row["status"] == "succeeded" and receiver.taken[id]:
        return "succeeded"
    if row and row["status"] == "failed" and receiver.posted[id] >= row["attempts"] == rungs:
        return "failed every attempt"
    return "lost"
