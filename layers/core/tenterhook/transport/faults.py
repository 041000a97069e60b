"""What can go wrong on the way to a receiver, in words that never quote the URL."""

import errno
import ssl
from http.client import HTTPException

from tenterhook.model.wire import ErrorCode

_EXHAUSTED = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}

#: By OpenSSL's X509_V_ERR number.
_CERTIFICATE_FAULTS = {
    9: "the certificate is not valid yet",
    10: "the certificate has expired",
    18: "the certificate is self-signed",
    19: "the certificate chain ends in a self-signed authority that is not trusted",
    20: "the certificate chain is incomplete, or its issuer is unknown",
    62: "the certificate is for another host name",
    64: "the certificate is for another address",
}


class Fault(Exception):
    """The receiver or the network kept a POST from getting its answer."""

    def __init__(self, code: ErrorCode, detail: str) -> None:
        super().__init__(detail)
        self.code: ErrorCode = code
        self.detail = detail


def is_ours(error: Exception) -> bool:
    """Whether this process ran out of something, which no receiver is to be blamed for."""
    # A TLS error's `errno` is one of OpenSSL's numbers, not the system's.
    if isinstance(error, ssl.SSLError):
        return False
    return isinstance(error, OSError) and error.errno in _EXHAUSTED


def explain(error: OSError | HTTPException) -> Fault:
    match error:
        case TimeoutError():
            return Fault("timeout", "no answer came before the deadline")
        case ssl.SSLCertVerificationError():
            unusual = "the certificate is not valid"
            return Fault("tls", _CERTIFICATE_FAULTS.get(error.verify_code, unusual))
        case ConnectionRefusedError():
            return Fault("connection", "the connection was refused")
        case ConnectionError() | ssl.SSLEOFError() | ssl.SSLZeroReturnError():
            return Fault("connection", "the connection was closed before an answer came")
        case ssl.SSLError():
            return Fault("tls", "the receiver does not speak a TLS version or cipher that we do")
        case HTTPException():
            return Fault("connection", "the answer is not valid HTTP")
        case _:
            return Fault("connection", "the host is unreachable")
