"""The story that `tenterhook demo` tells. Every line of it is checked before it is printed."""

from dataclasses import replace

from tenterhook_cli import tables
from tenterhook_cli.failures import Failure
from tenterhook_cli.output import Output
from tenterhook_cli.receiving.server import Arrival, Receiver
from tenterhook_cli.receiving.verifying import Received, verified
from tenterhook_cli.waiting import polls
from tenterhook_client import Client, Event, VerificationError
from tenterhook_client.shapes import Attempt, Format

TEAM, TYPE = "acme", "document.completed"
_PATIENCE_SECONDS = 60


class Tour:
    def __init__(self, client: Client, receiver: Receiver, format: Format, out: Output) -> None:
        self._client, self._receiver, self._out = client, receiver, out
        self._endpoint = client.endpoints.create(receiver.url, TEAM, [TYPE], format=format)

    def tell(self) -> None:
        self._heading("1. A customer registers an endpoint")
        self._out.tick(f"{self._receiver.url} gets {TYPE} in the {self._endpoint['format']} format")

        self._heading("2. The platform publishes an event")
        delivery = self._receive(self._publish("evt_1", "doc_lease"), 200)
        self._out.say((f"    {delivery.body.decode()}", "cyan"))
        self._refuse_forgery(delivery)

        self._heading("3. The receiver fails, and the delivery is retried")
        second = self._publish("evt_2", "doc_offer")
        failed = self._receive(second, 500)
        self._same_bytes(failed, self._receive(second, 200), "retry")

        self._heading("4. The history has every attempt")
        self._out.table(self._history([200, 500, 200]), tables.ATTEMPTS, "")

        self._heading("5. The customer replays the first event")
        self._client.deliveries.replay(self._endpoint["id"], "evt_1")
        self._same_bytes(delivery, self._receive(_expected("evt_1", "doc_lease"), 200), "replay")
        self._history([200, 500, 200, 200])
        self._out.tick("the history has the replay too")

    def _publish(self, event_id: str, document: str) -> Received:
        event = _expected(event_id, document)
        self._client.publish(Event(TEAM, TYPE, event.data, event_id=event_id))
        self._out.tick(f"{event_id} accepted")
        return event

    def _receive(self, event: Received, status: int) -> Arrival:
        arrival = self._receiver.next(_PATIENCE_SECONDS)
        try:
            found = verified(self._client, self._endpoint, arrival)
        except VerificationError as error:
            arrival.answer(401)
            raise Failure(f"{event.event_id} did not verify: {error}.") from None
        arrival.answer(status)
        if found not in ([event], [replace(event, event_id=None)]):
            raise Failure(f"expected {event}, but {found} arrived.")
        answered = (f"answered {status}", "green" if status == 200 else "red")
        self._out.tick(f"{event.event_id} arrived over TLS, signature verified, ", answered)
        return arrival

    def _refuse_forgery(self, genuine: Arrival) -> None:
        forged = replace(genuine, body=genuine.body.replace(b"doc_", b"DOC_"))
        try:
            verified(self._client, self._endpoint, forged)
        except VerificationError:
            self._out.tick("a copy with an altered body is refused")
        else:
            raise Failure("an altered body passed verification.")

    def _same_bytes(self, first: Arrival, again: Arrival, what: str) -> None:
        if again.body != first.body:
            raise Failure(f"the {what} has another body than the first attempt.")
        self._out.tick(f"the {what} has the same body, byte for byte")

    def _history(self, statuses: list[int]) -> list[Attempt]:
        """Oldest first. An attempt is recorded a moment after it is answered."""
        for _ in polls(_PATIENCE_SECONDS):
            attempts = list(self._client.deliveries.attempts(self._endpoint["id"]))[::-1]
            if [attempt["responseStatus"] for attempt in attempts] == statuses:
                return attempts
        raise Failure(f"the history does not show the answers {statuses}.")

    def _heading(self, text: str) -> None:
        self._out.say()
        self._out.say((text, "bold"))


def _expected(event_id: str, document: str) -> Received:
    return Received(event_id, TYPE, {"documentId": document})
