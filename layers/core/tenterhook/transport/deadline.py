"""A moment by which work must end, however slowly its bytes arrive."""

from time import monotonic


class Deadline:
    """A socket's timeout starts afresh at each call, so each call is given only what is left."""

    def __init__(self, seconds: float) -> None:
        self._at = monotonic() + seconds

    def left(self) -> float:
        """The seconds that remain, or `TimeoutError` if none do."""
        seconds = self._at - monotonic()
        if seconds <= 0:
            raise TimeoutError
        return seconds

    def shorten_to(self, seconds: float) -> None:
        self._at = min(self._at, monotonic() + seconds)
