"""The one logger. Lines carry ids and codes, never secrets, payloads or URLs."""

import sys
import threading
import traceback
from collections.abc import Mapping
from functools import partialmethod

import msgspec

from tenterhook.errors import Problem


class _Logger:
    """One JSON object a line. Logs are billed by the byte, so a field that is None is left out,
    and so are the time and the function, which the log stream knows."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def _write(self, level: str, message: str, extra: Mapping[str, object] = {}) -> None:
        fields = {name: value for name, value in extra.items() if value is not None}
        line = msgspec.json.encode({"level": level, "message": message, **fields}, enc_hook=str)
        with self._lock:
            sys.stdout.write(line.decode() + "\n")
            sys.stdout.flush()

    info = partialmethod(_write, "INFO")
    warning = partialmethod(_write, "WARNING")
    error = partialmethod(_write, "ERROR")


logger = _Logger()


def log_fault(error: BaseException, **fields: object) -> None:
    """Log where an error arose. Only our own messages are quoted: a library's may hold input."""
    cause = error.detail if isinstance(error, Problem) else type(error).__name__
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    where = [f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in frames]
    logger.error("fault", extra={"cause": cause, "where": where, **fields})
