"""A stack of its own, a TLS receiver, and a way to kill the stack's workers."""

import os
import shlex
import signal
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import trustme

from tenterhook.aws.clients import chunks
from tenterhook_cli.local.emulator import embedded_emulator
from tests.support.api import Api, root_api
from tests.support.processes import descendants
from tests.support.receiver import Receiver
from tests.support.stack import Stack

#: Each function process leaves its id and its function's name, then becomes Python.
_PYTHON = """#!/bin/sh
echo "$AWS_LAMBDA_FUNCTION_NAME" > {folder}/$$.pid
exec {python} "$@"
"""


@dataclass
class Rig:
    stack: Stack
    root: Api
    receiver: Receiver
    folder: Path

    def publish(self, events):
        for batch in chunks(events, 100):
            self.root.expect(202, "POST", "/v1/events/batch", {"events": batch})

    def kill_one(self, function, random):
        """SIGKILL one of the function's processes, busy or not. Say whether there was one."""
        name = self.stack.outputs[f"{function}FunctionName"]
        files = {pid: self.folder / f"{pid}.pid" for pid in descendants(os.getpid())}
        own = [pid for pid, file in files.items() if file.exists() and name in file.read_text()]
        with suppress(IndexError, ProcessLookupError):
            os.kill(random.choice(own), signal.SIGKILL)
            return True
        return False

    def shorten_visibility(self, queue, seconds):
        """The messages of a killed invocation come back only after this long."""
        self.stack.client("sqs").set_queue_attributes(
            QueueUrl=self.stack.outputs[f"{queue}QueueUrl"],
            Attributes={"VisibilityTimeout": str(seconds)},
        )

    def queued(self, queue):
        counts = [f"ApproximateNumberOfMessages{state}" for state in ("", "NotVisible", "Delayed")]
        reply = self.stack.client("sqs").get_queue_attributes(
            QueueUrl=self.stack.outputs[f"{queue}QueueUrl"], AttributeNames=counts
        )
        return sum(int(reply["Attributes"][name]) for name in counts)


@contextmanager
def open_rig():
    ca = trustme.CA()
    with tempfile.TemporaryDirectory(prefix="tenterhook-soak-") as folder:
        python = Path(folder, "python")
        python.write_text(
            _PYTHON.format(folder=shlex.quote(folder), python=shlex.quote(sys.executable))
        )
        python.chmod(0o700)
        with Receiver(ca) as receiver, embedded_emulator(function_python=str(python)) as emulator:
            stack = Stack(emulator, ca, TimeScale=10_000)
            with root_api(stack) as root:
                yield Rig(stack, root, receiver, Path(folder))
