"""The one logger. Lines carry ids and codes, never secrets, payloads or URLs."""

import traceback

from aws_lambda_powertools import Logger

from tenterhook.errors import Problem

# Logs are billed by the byte, and the log stream already knows the time and the function.
logger = Logger(
    service="tenterhook", level="INFO", location=None, timestamp=None, xray_trace_id=None
)
logger.remove_keys(["service", "sampling_rate"])


def log_fault(error: BaseException, **fields: object) -> None:
    """Log where an error arose. Only our own messages are quoted: a library's may hold input."""
    cause = error.detail if isinstance(error, Problem) else type(error).__name__
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    where = [f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in frames]
    logger.error("fault", extra={"cause": cause, "where": where, **fields})
