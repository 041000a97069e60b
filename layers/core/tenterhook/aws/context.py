"""What Lambda hands a handler beside the event."""

from typing import Protocol


class LambdaContext(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...
