"""One batch from the delivery queue, start to finish."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any

from tenterhook.aws.queues import Received
from tenterhook.delivering import gates, loading, sending, watch
from tenterhook.delivering.relays import relay
from tenterhook.delivering.steps import Step, commit
from tenterhook.errors import Unavailable
from tenterhook.log import log_fault
from tenterhook.model.deliveries import DeliveryId
from tenterhook.model.endpoints import Endpoint, EndpointId
from tenterhook.model.messages import Deliver, Message, decode
from tenterhook.model.time import SECOND
from tenterhook.rights import Rights
from tenterhook.rules import health
from tenterhook.rules.holds import HORIZON
from tenterhook.services import Services
from tenterhook.store.changes import Delete
from tenterhook.store.table import Outcome

#: Time kept back for recording what was sent.
_TO_RECORD = 10 * SECOND
#: Once one reply is in, how many seconds others get to be recorded in the same writes.
_LINGER = 0.25

_threads = ThreadPoolExecutor(32)


def work(services: Services, received: Sequence[Received], deadline: int) -> list[Received]:
    """Handle a batch before `deadline`. Return the messages that must come back."""
    batch = _Batch(services, deadline)
    batch.run(received)
    failed = [message for message in received if message.id in batch.failed]
    services.queues.hand_back(services.settings.delivery_queue_url, failed)
    return failed


class _Batch:
    def __init__(self, services: Services, deadline: int) -> None:
        self.failed: set[str] = set()
        self._services = services
        self._deadline = deadline
        self._rights = Rights(services)
        #: The queue messages behind each delivery that is being moved on.
        self._sources: dict[DeliveryId, list[str]] = defaultdict(list)
        self._endpoints: dict[EndpointId, Endpoint] = {}
        self._answered: set[EndpointId] = set()

    def run(self, received: Sequence[Received]) -> None:
        due, others = self._sort(received)
        relaying = _threads.submit(self._relay, others) if others else None
        with self._handing_back(due):
            dues, steps = self._check(due)
            parcels, held = self._admit(dues)
            flying = self._send(parcels)
            self._record(steps + held)
            self._collect(flying)
        if relaying:
            relaying.result()

    def _sort(self, received: Sequence[Received]) -> tuple[dict[str, Deliver], dict[str, Message]]:
        now = self._services.clock.now()
        due: dict[str, Deliver] = {}
        others: dict[str, Message] = {}
        for one in received:
            with self._handing_back([one.id]):
                message = decode(one.body)
                if isinstance(message, Deliver) and message.due <= now:
                    due[one.id] = message
                else:
                    others[one.id] = message
        return due, others

    def _relay(self, messages: dict[str, Message]) -> None:
        for source, message in messages.items():
            with self._handing_back([source]):
                self._require_time(0)
                relay(self._services, message)

    def _check(self, messages: dict[str, Deliver]) -> tuple[list[loading.Due], list[Step]]:
        dues, steps = [], []
        if messages:
            # If one unreadable record spoils the batched read, each message reads for itself.
            with self._handing_back([]):
                loading.load(self._rights, list(messages.values()))
        now, keep = self._services.clock.now(), self._services.settings.retention
        for source, message in messages.items():
            with self._handing_back([source]):
                self._require_time(0)
                verdict = loading.check(self._rights, message, now, keep)
                if verdict is loading.Idle.AHEAD:
                    self.failed.add(source)
                elif verdict is loading.Idle.ERASED:
                    self._services.table.write([Delete(message.id)])
                elif verdict is not loading.Idle.STALE:
                    self._sources[message.id].append(source)
                    if len(self._sources[message.id]) > 1:
                        continue  # A duplicate shares the first one's fate.
                    if isinstance(verdict, Step):
                        steps.append(verdict)
                    else:
                        dues.append(verdict)
        return dues, steps

    def _admit(self, dues: Sequence[loading.Due]) -> tuple[list[gates.Parcel], list[Step]]:
        by_endpoint = defaultdict(list)
        for due in dues:
            by_endpoint[due.endpoint.id].append(due)
        parcels, held = [], []
        for group in by_endpoint.values():
            with self._handing_back(self._behind(group)):
                self._require_time(0)
                admitted, steps = gates.admit(self._services, group)
                parcels += admitted
                held += steps
        return parcels, held

    def _send(self, parcels: Sequence[gates.Parcel]) -> dict[Future[sending.Sent], gates.Parcel]:
        flying = {}
        for parcel in parcels:
            with self._handing_back(self._behind(parcel.dues)):
                post = sending.prepare(self._services, self._rights, parcel)
                self._require_time(HORIZON + gates.longest_post(parcel.endpoint))
                flying[_threads.submit(sending.send, self._services, parcel, post)] = parcel
        return flying

    def _collect(self, flying: dict[Future[sending.Sent], gates.Parcel]) -> None:
        """Record replies as they come, so that a hanging receiver holds up nobody else's."""
        # One draw for the batch keeps its long waits together, in one execution.
        chance = self._services.clock.chance()
        while flying:
            wait(flying, return_when=FIRST_COMPLETED)
            by_endpoint = defaultdict(list)
            for future in wait(flying, _LINGER).done:
                parcel = flying.pop(future)
                with self._handing_back(self._behind(parcel.dues)):
                    by_endpoint[parcel.endpoint.id].append(future.result())
            steps = []
            for sent in by_endpoint.values():
                with self._handing_back(self._behind([d for one in sent for d in one.parcel.dues])):
                    steps += self._observe(sent, chance)
            self._record(steps)

    def _observe(self, sent: Sequence[sending.Sent], chance: float) -> list[Step]:
        services, endpoint = self._services, sent[0].parcel.endpoint
        steps = [step for one in sent for step in sending.steps_after(services, one, chance)]
        if any(one.attempt.status for one in sent):
            self._answered.add(endpoint.id)
        observe = partial(
            health.observe,
            seen=[health.Seen(step.after, endpoint.url) for step in steps],
            answered=endpoint.id in self._answered,
            now=services.clock.now(),
        )
        # Before the rows, as no attempt may follow to make up for a lost 410 or a lost success.
        latest = self._endpoints.get(endpoint.id, endpoint)
        self._endpoints[endpoint.id] = watch.update(services, latest, observe)
        return steps

    def _record(self, steps: Sequence[Step]) -> None:
        by_endpoint = defaultdict(list)
        for step in steps:
            by_endpoint[step.before.id.endpoint].append(step)
        reported = []
        for id, group in by_endpoint.items():
            with self._handing_back(self._behind_steps(group)):
                endpoint = self._endpoints.get(id) or self._rights.get(id)
                watch.report(self._services, endpoint, (step.after for step in group))
                reported += group
        if not reported:
            return
        with self._handing_back(self._behind_steps(reported)):
            for delivery, outcome in commit(self._services, reported).items():
                if outcome is Outcome.UNKNOWN:
                    self.failed.update(self._sources[delivery])

    def _behind_steps(self, steps: Sequence[Step]) -> Iterator[str]:
        return (source for step in steps for source in self._sources[step.before.id])

    def _behind(self, dues: Sequence[loading.Due]) -> Iterator[str]:
        return (source for due in dues for source in self._sources[due.delivery.id])

    def _require_time(self, span: int) -> None:
        if self._services.clock.now() + span + _TO_RECORD > self._deadline:
            raise Unavailable("Too little of the invocation is left to start more work.")

    @contextmanager
    def _handing_back(self, sources: Iterable[str]) -> Iterator[Any]:
        """A fault of ours sends these messages back to the queue, and spares the rest."""
        try:
            yield
        except Exception as error:
            log_fault(error)
            self.failed.update(sources)
