"""Encryption of the secrets that the table holds."""

import functools
import hmac
import os
from typing import Any

import msgspec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tenterhook.aws.secrets import StoredKeys
from tenterhook.errors import Unavailable
from tenterhook.model.record import Id

_LABEL, _NONCE = 4, 12


@functools.lru_cache(maxsize=8)
def _derive(key: str) -> tuple[bytes, AESGCM]:
    """A label that says which key sealed a value, and the cipher."""
    label, material = (hmac.digest(key.encode(), use, "sha256") for use in (b"label", b"seal.1"))
    return label[:_LABEL], AESGCM(material)


class Vault:
    """AES-256-GCM. A sealed value opens only in the record and the field that it was made for."""

    def __init__(self, keys: StoredKeys) -> None:
        self._keys = keys

    def seal(self, plain: bytes, record: Id[Any], field: str) -> bytes:
        label, cipher = _derive(self._keys.cached()[0])
        nonce = os.urandom(_NONCE)
        return label + nonce + cipher.encrypt(nonce, plain, msgspec.json.encode([record, field]))

    def open(self, sealed: bytes, record: Id[Any], field: str) -> bytes:
        nonce, body = sealed[_LABEL : _LABEL + _NONCE], sealed[_LABEL + _NONCE :]
        return self._cipher(sealed).decrypt(nonce, body, msgspec.json.encode([record, field]))

    def reseal(self, sealed: bytes, record: Id[Any], field: str) -> bytes:
        """The value under the current key; the very same bytes if it already is."""
        if sealed.startswith(_derive(self._keys.fresh()[0])[0]):
            return sealed
        return self.seal(self.open(sealed, record, field), record, field)

    def _cipher(self, sealed: bytes) -> AESGCM:
        for keys in (self._keys.cached, self._keys.fresh):
            for label, cipher in map(_derive, keys()):
                if sealed.startswith(label):
                    return cipher
        raise Unavailable("The encryption secret lacks the key that sealed a stored value.")
