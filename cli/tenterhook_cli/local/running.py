"""How a running `tenterhook dev` is found by other commands of the same user."""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

JSON_NAMES = ("url", "rootKey", "awsEndpoint", "stackName")


class Running(NamedTuple):
    url: str
    root_key: str
    aws_endpoint: str
    stack_name: str


def running_stacks() -> list[Running]:
    """This user's running local stacks, the newest first."""
    found = []
    for path in _state_folder().glob("dev-*.json"):
        with suppress(FileNotFoundError), path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                fields = json.load(file)
                stack = Running(*(fields[name] for name in JSON_NAMES))
                found.append((os.fstat(file.fileno()).st_mtime_ns, stack))
    return [stack for _, stack in sorted(found, reverse=True)]


def announcement_path() -> Path:
    """Where this process announces its stack to `running_stacks`."""
    return _state_folder() / f"dev-{os.getpid()}.json"


@contextmanager
def announce(stack: Running, paths: Iterable[Path]) -> Iterator[None]:
    """Write `stack` to each path, whole and readable by this user alone.

    The files stay locked meanwhile. One that outlives its writer, as after a power cut, has no
    lock, and so is not taken for a running stack.
    """
    with ExitStack() as open_files:
        for path in paths:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, draft = tempfile.mkstemp(dir=path.parent)
            file = open_files.enter_context(open(descriptor, "w"))
            fcntl.flock(file, fcntl.LOCK_EX)
            print(json.dumps(dict(zip(JSON_NAMES, stack, strict=True))), file=file, flush=True)
            os.replace(draft, path)
        yield


def _state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "tenterhook"
