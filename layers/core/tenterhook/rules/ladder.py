"""What follows an attempt."""

from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

from tenterhook.formats.base import Format
from tenterhook.model.deliveries import Attempt, Failure, Status
from tenterhook.model.endpoints import Controls
from tenterhook.model.time import HOUR, SECOND, instant
from tenterhook.model.wire import Reply

JITTER = 0.1
GONE = 410


@dataclass(frozen=True, slots=True)
class Finish:
    status: Status
    reason: Failure | None = None


@dataclass(frozen=True, slots=True)
class RetryAfter:
    wait: int


def judge(format: Format, reply: Reply, started: int) -> Attempt:
    """A reply as the history keeps it."""
    error = reply.error or (None if reply.status in format.successes else "http_status")
    answer = reply.excerpt if format.keeps_answers else b""
    return Attempt(started, reply.duration_ms, reply.status, error, reply.detail, answer)


def is_gone(format: Format, attempt: Attempt) -> bool:
    return format.gone_disables and attempt.status == GONE


def next_step(
    format: Format,
    controls: Controls,
    number: int,
    attempt: Attempt,
    retry_after: str | None,
    chance: float,
) -> Finish | RetryAfter:
    """Decide what follows attempt `number`. A blocked destination is never tried again."""
    if attempt.error is None:
        return Finish("succeeded")
    if attempt.error == "blocked":
        return Finish("failed", "blocked")
    if is_gone(format, attempt):
        return Finish("failed", "gone")
    ladder = format.ladder if controls.retry_schedule is None else controls.retry_schedule
    if number > len(ladder):
        return Finish("failed", "attempts_exhausted")
    wait = int(ladder[number - 1] * SECOND * (1 + JITTER * chance))
    if format.honours_retry_after and retry_after:
        asked = _asked_wait(retry_after.strip(), attempt.at + attempt.duration)
        wait = int(min(max(wait, asked), wait + HOUR))
    return RetryAfter(wait)


def _asked_wait(header: str, now: int) -> float:
    if header.isascii() and header.isdigit():
        return float(header) * SECOND
    try:
        date = parsedate_to_datetime(header)
        return instant(date.replace(tzinfo=date.tzinfo or UTC)) - now
    except (ValueError, OverflowError):
        return 0
