"""The built functions in sandboxes, between a stand-in for AWS and a receiver, all over TLS."""

import json
import time
from contextlib import ExitStack
from typing import Any, Self
from urllib.parse import urlsplit

import msgspec

from bench import template
from bench.artefact import Artefact
from bench.capacity import Meter, Units
from bench.invocations import POST, RECEIVER_SECONDS, Invocation, Request
from bench.sandbox import PROGRAMS, Sandbox
from tenterhook.transport.guard import Guard
from tenterhook_cli.local.emulator import DUMMY_AWS_ENVIRONMENT
from tests.support.receiver import Answer, Receiver
from tests.support.simulated_aws import Call
from tests.support.world import DELIVERIES, World

#: AWS's answers are held this long, so that calls made side by side are seen to overlap.
_HOLD_SECONDS = 0.02
_LOOPBACK = "127.0.0.1"


class Rig(ExitStack):
    """With `paced`, the receiver takes its 200 ms and AWS a moment. Otherwise neither waits."""

    def __init__(self, artefact: Artefact, paced: bool = True) -> None:
        super().__init__()
        self.artefact = artefact
        self.paced = paced
        self.invocations: list[Invocation] = []
        self._requests: list[Request] = []
        self._sandboxes: dict[str, Sandbox] = {}

    def __enter__(self) -> Self:
        self.world = self.enter_context(World(allowed_destinations=_LOOPBACK))
        self.world.services.guard = Guard([_LOOPBACK])
        self.meter = Meter(self.world.aws, self.world.table_name)
        self._receiver = self.enter_context(Receiver(self.artefact.ca))
        self._aws = self.enter_context(Receiver(self.artefact.ca))
        self._aws.script("/", self._answer_for_aws)
        return self

    def url(self, status: int = 200) -> str:
        def answer(request: Any) -> Any:
            head = f"POST {request.path}?{request.query} HTTP/1.1\r\n{request.headers}"
            self._note(POST, {}, len(head) + len(request.body), request, RECEIVER_SECONDS)
            return Answer(status, body=b"ok")

        return str(self._receiver.url(self._receiver.path(answer)))

    def start(self, function: str, baseline: str | None = None) -> Sandbox:
        """A new sandbox for a function, or for a baseline in that function's place."""
        properties = template.function(function)
        settings = msgspec.to_builtins(self.world.services.settings)
        variables = {
            **{name: str(value) for name, value in settings.items()},
            **template.default_variables(),
            **DUMMY_AWS_ENVIRONMENT,
            "ALLOWED_DESTINATIONS": _LOOPBACK,
            "AWS_ENDPOINT_URL": self._aws.url(""),
            "AWS_CA_BUNDLE": str(self.artefact.ca_bundle),
        }
        code = PROGRAMS if baseline else self.artefact.folder / properties["CodeUri"]
        handler = baseline or properties["Handler"]
        sandbox = Sandbox(self.artefact, code, handler, properties["Timeout"], variables)
        self.callback(sandbox.close)
        self._sandboxes[baseline or function] = sandbox
        return sandbox

    def invoke(self, function: str, event: Any, baseline: str | None = None) -> Invocation:
        sandbox = self._sandboxes.get(baseline or function) or self.start(function, baseline)
        self._requests = []
        ran = sandbox.invoke(event, self.world.clock.now())
        if faults := [line for line in ran.log_lines if b'"fault"' in line]:
            raise RuntimeError(f"{function} met a fault: {faults[0].decode()}")
        megabytes = template.function(function)["MemorySize"]
        self.invocations.append(Invocation(function, megabytes, event, ran, self._requests))
        return self.invocations[-1]

    def request(self, key: str, method: str, target: str, body: object = None) -> Invocation:
        """One request through the HTTP API, which must succeed."""
        path, query = urlsplit(target)[2:4]
        event = {
            "version": "2.0",
            "rawPath": f"/live{path}",
            "rawQueryString": query,
            "headers": {"authorization": f"Bearer {key}", "content-type": "application/json"},
            "requestContext": {"stage": "live", "http": {"method": method}},
            "body": "" if body is None else msgspec.json.encode(body).decode(),
        }
        publishing = method == "POST" and path.startswith("/v1/events")
        invocation = self.invoke("Publish" if publishing else "Manage", event)
        if invocation.ran.result["statusCode"] >= 300:
            raise RuntimeError(f"{method} {path}: {invocation.ran.result['body']}")
        return invocation

    def deliver(self, messages: int) -> Invocation | None:
        """One invocation of the worker with up to so many messages, if any is due."""
        received = self.world.take(DELIVERIES, messages)
        if not received:
            return None
        invocation = self.invoke("Deliver", queue_event([one.body for one in received]))
        if invocation.ran.result["batchItemFailures"]:
            raise RuntimeError("The worker handed messages back.")
        self.world.aws.delete(DELIVERIES, {one.id for one in received})
        return invocation

    def settle(self, messages: int) -> None:
        """Deliver until nothing is queued or waiting, moving the clock over the waits."""
        while (due := self.world.next_due()) is not None:
            self.world.clock.at = max(self.world.clock.at, due)
            self.deliver(messages)

    def forget(self) -> None:
        """Count afresh from here."""
        self.invocations = []
        self.meter.units = Units()

    def _answer_for_aws(self, request: Any) -> Any:
        call = Call(request.headers["X-Amz-Target"].split(".")[-1], request.json())
        self.meter(call, self.world.aws.perform)
        self._note(call.operation, call.request, len(request.body), request, _HOLD_SECONDS)
        headers = {"Content-Type": "application/x-amz-json-1.0"}
        return Answer(call.status, headers, json.dumps(call.response).encode())

    def _note(self, operation: str, body: Any, byte_count: int, request: Any, hold: float) -> None:
        if self.paced:
            time.sleep(hold)
        self._requests.append(Request(operation, body, byte_count, request.arrived_at, time.time()))


def queue_event(bodies: list[str]) -> dict[str, Any]:
    records = [
        {
            "messageId": str(index),
            "receiptHandle": str(index),
            "body": body,
            "attributes": {"ApproximateReceiveCount": "1"},
        }
        for index, body in enumerate(bodies)
    ]
    return {"Records": records}
