"""The EventBridge bus that tells the platform about its customers' endpoints."""

import json
from collections.abc import Sequence

from tenterhook.aws.clients import Clients, chunks
from tenterhook.errors import Unavailable
from tenterhook.log import log_fault
from tenterhook.model.messages import Notice

_BATCH = 10


class Bus:
    def __init__(self, aws: Clients, name: str) -> None:
        self._aws = aws
        self._name = name

    def try_put(self, notices: Sequence[Notice]) -> list[Notice]:
        """Put the notices on the bus, and return those that it may not have taken."""
        return [notice for batch in chunks(notices, _BATCH) for notice in self._put(batch)]

    def _put(self, batch: Sequence[Notice]) -> Sequence[Notice]:
        entries = [
            {
                "EventBusName": self._name,
                "Source": "tenterhook",
                "DetailType": notice.type,
                "Detail": json.dumps(notice.detail),
            }
            for notice in batch
        ]
        try:
            results = self._aws.call("events", "put_events", Entries=entries)["Entries"]
        except Unavailable as error:
            log_fault(error)
            return batch
        return [one for one, result in zip(batch, results, strict=True) if result.get("ErrorCode")]
