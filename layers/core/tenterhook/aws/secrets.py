"""The keys that Secrets Manager holds."""

import threading

from tenterhook.aws.clients import Clients
from tenterhook.model.time import MINUTE, SECOND, Clock

CACHE_FOR = MINUTE
#: An unknown key may be a new one, but must not let a stranger make us call AWS at will.
_REFRESH_AFTER = SECOND


class StoredKeys:
    """A secret that holds keys separated by white space, the current one first."""

    def __init__(self, aws: Clients, secret_id: str, clock: Clock) -> None:
        self._aws = aws
        self._secret_id = secret_id
        self._clock = clock
        self._keys: list[str] = []
        self._read_at = 0
        self._lock = threading.Lock()

    def cached(self) -> list[str]:
        return self._no_older_than(CACHE_FOR)

    def fresh(self) -> list[str]:
        return self._no_older_than(_REFRESH_AFTER)

    def _no_older_than(self, age: int) -> list[str]:
        with self._lock:
            now = self._clock.now()
            if not 0 <= now - self._read_at < age:
                reply = self._aws.call(
                    "secretsmanager", "get_secret_value", SecretId=self._secret_id
                )
                self._keys, self._read_at = reply["SecretString"].split(), now
            return self._keys
