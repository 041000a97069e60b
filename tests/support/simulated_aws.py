"""AWS behind real botocore clients, in this process and on a clock that tests move.

DynamoDB is the emulator's own. Queues, waits, the bus and secrets are simulated here, because
they must follow the moved clock, and they enforce limits of AWS that the emulator forgives.
"""

import json
import re
import threading
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from types import SimpleNamespace

import boto3
import botocore.loaders
import botocore.session
from botocore.awsrequest import AWSResponse
from ministack.services import dynamodb

from tenterhook.model.time import SECOND

VISIBILITY = 540 * SECOND
_SQS_TEXT = re.compile("[\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]+")
_emulator_lock = threading.Lock()
_service_models = botocore.loaders.create_loader()


@dataclass
class Call:
    operation: str
    request: dict
    status: int = 0
    response: dict = field(default_factory=dict)


@dataclass
class Queued:
    body: str
    visible_at: int
    attributes: dict = field(default_factory=dict)
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    receives: int = 0


class SimulatedAws:
    def __init__(self, clock, delivery_queue):
        self.clock = clock
        self.queues = defaultdict(list)
        #: Waiting executions, as (when the wait ends, the message's body).
        self.executions = []
        self.bus = []
        self.secrets = {}
        self.calls = []
        #: Stands between a client and AWS: `intercept(call, perform)` fills in the call's answer.
        self.intercept = lambda call, perform: perform(call)
        self._delivery_queue = delivery_queue
        self._execution_names = set()
        self._lock = threading.RLock()

    def session(self):
        core = botocore.session.Session()
        core.register_component("data_loader", _service_models)
        session = boto3.Session("testing", "testing", None, "us-east-1", core)
        session.events.register("before-send", self._answer)
        return session

    def dynamodb(self, operation, request):
        """Ask the table directly, unseen by `calls` and `intercept`. Binary values are base64."""
        status, response = _ask_dynamodb(operation, request)
        assert status == 200, response
        return response

    def release_executions(self):
        with self._lock:
            for ended in [one for one in self.executions if one[0] <= self.clock.now()]:
                self.executions.remove(ended)
                self.queues[self._delivery_queue].append(Queued(ended[1], ended[0]))

    def receive(self, url, most, hide_for=VISIBILITY):
        with self._lock:
            now = self.clock.now()
            taken = [one for one in self.queues[url] if one.visible_at <= now][:most]
            for one in taken:
                one.receives += 1
                one.visible_at = now + hide_for
            return taken

    def delete(self, url, ids):
        with self._lock:
            self.queues[url] = [one for one in self.queues[url] if one.id not in ids]

    def perform(self, call):
        simulated = getattr(self, f"_{call.operation}", None)
        if simulated:
            with self._lock:
                call.status, call.response = 200, simulated(**call.request) or {}
        else:
            if call.operation == "BatchExecuteStatement":
                keys = [_key_of(statement) for statement in call.request["Statements"]]
                assert 1 <= len(set(keys)) == len(keys) <= 25
            call.status, call.response = _ask_dynamodb(call.operation, call.request)

    def _answer(self, request, **_):
        call = Call(
            request.headers["X-Amz-Target"].decode().split(".")[-1], json.loads(request.body)
        )
        self.calls.append(call)
        self.intercept(call, self.perform)
        body = json.dumps(call.response).encode()
        return AWSResponse(request.url, call.status, {}, SimpleNamespace(stream=lambda: [body]))

    def _SendMessage(self, QueueUrl, MessageBody, DelaySeconds=0, MessageAttributes=None, **rest):
        assert 0 <= DelaySeconds <= 900
        attributes = (MessageAttributes or {}).items()
        text = MessageBody + "".join(name + "".join(one.values()) for name, one in attributes)
        assert _SQS_TEXT.fullmatch(text) and len(text.encode()) <= 2**20
        assert re.fullmatch("[!-~]{1,128}", rest.get("MessageGroupId", "-"))
        visible_at = self.clock.now() + DelaySeconds * SECOND
        self.queues[QueueUrl].append(Queued(MessageBody, visible_at, MessageAttributes or {}))

    def _SendMessageBatch(self, QueueUrl, Entries):
        assert 1 <= len(Entries) <= 10
        assert sum(len(entry["MessageBody"].encode()) for entry in Entries) <= 2**20
        for entry in Entries:
            self._SendMessage(QueueUrl, **entry)
        return {"Successful": [{"Id": entry["Id"]} for entry in Entries]}

    def _ReceiveMessage(self, QueueUrl, MaxNumberOfMessages, VisibilityTimeout, **_):
        taken = self.receive(QueueUrl, MaxNumberOfMessages, VisibilityTimeout * SECOND)
        return {
            "Messages": [{"MessageId": m.id, "ReceiptHandle": m.id, "Body": m.body} for m in taken]
        }

    def _DeleteMessage(self, QueueUrl, ReceiptHandle):
        self.delete(QueueUrl, {ReceiptHandle})

    def _ChangeMessageVisibilityBatch(self, QueueUrl, Entries):
        assert 1 <= len(Entries) <= 10
        timeouts = {entry["ReceiptHandle"]: entry["VisibilityTimeout"] for entry in Entries}
        for one in self.queues[QueueUrl]:
            if one.id in timeouts:
                one.visible_at = self.clock.now() + timeouts[one.id] * SECOND

    def _StartExecution(self, input, name=None, **_):
        assert len(input.encode()) <= 256 * 1024
        if name:
            assert re.fullmatch("[A-Za-z0-9_-]{1,80}", name)
            if name in self._execution_names:
                return
            self._execution_names.add(name)
        wait = json.loads(input)
        self.executions.append((self.clock.now() + wait["seconds"] * SECOND, wait["body"]))

    def _PutEvents(self, Entries):
        assert 1 <= len(Entries) <= 10
        self.bus += [(entry["DetailType"], json.loads(entry["Detail"])) for entry in Entries]
        return {"Entries": [{"EventId": str(uuid.uuid4())} for _ in Entries]}

    def _GetSecretValue(self, SecretId):
        return {"SecretString": self.secrets[SecretId]}


def _key_of(statement):
    """The key comes first in an insert's values, and in any other statement's condition."""
    before, where, _ = statement["Statement"].partition(" WHERE ")
    start = before.count("?") if where else 0
    return json.dumps(statement["Parameters"][start : start + 2])


def _ask_dynamodb(operation, request):
    headers = {"x-amz-target": f"DynamoDB_20120810.{operation}"}
    with _emulator_lock:
        # It is a coroutine that never waits, so one step runs it to its end.
        try:
            dynamodb.handle_request("POST", "/", headers, json.dumps(request).encode(), {}).send(
                None
            )
        except StopIteration as finished:
            status, _, body = finished.value
    return status, json.loads(body)
