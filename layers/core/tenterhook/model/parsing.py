"""Turning a caller's JSON into typed values, or into an error that names the field."""

import codecs
import re
from typing import TypeVar

import msgspec

from tenterhook.errors import Invalid, NotJson, TooLarge

T = TypeVar("T")

_LONGEST_DETAIL = 300
#: What cutting a JavaScript string in the middle of an emoji leaves.
_HALF_CHARACTER = re.compile(rb"(?<!\\)\\ud[89ab][0-9a-f]{2}(?!\\ud[c-f])", re.IGNORECASE)


def parse(body: bytes, shape: type[T], largest: int) -> T:
    if len(body) > largest:
        raise TooLarge(f"The body's {len(body):,} bytes are over the limit of {largest:,}.")
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        # Syntax and encoding first: a typed decode stops at the first bad value, and leaves the
        # inside of `data` unread.
        body.decode()
        msgspec.json.decode(body, type=msgspec.Raw)
        return msgspec.json.decode(body, type=shape)
    except UnicodeDecodeError as error:
        raise NotJson(f"The body is not UTF-8 text (byte {error.start}).") from None
    except msgspec.ValidationError as error:
        raise invalid(error, "body") from None
    except msgspec.DecodeError as error:
        if half := _HALF_CHARACTER.search(body):
            cause = f"half of a surrogate pair stands alone (byte {half.start()})"
            raise NotJson(f"The body is not valid Unicode: {cause}.") from None
        raise NotJson(f"The body is not JSON: {error if body else 'it is empty'}.") from None
    except RecursionError:
        raise Invalid("body: nested too deeply.", "too_deep") from None


def invalid(error: msgspec.ValidationError, whole: str) -> Invalid:
    """Put the field first. `whole` names the value itself, for an error that is in no field."""
    cause, _, path = str(error).partition(" - at `")
    field = path.rstrip("`").removeprefix("$").lstrip(".") or whole
    detail = f"{field}: {cause[:1].lower()}{cause[1:_LONGEST_DETAIL]}.".replace(r"\\Z", "$")
    index = re.match(r"events\[(\d+)]", field)
    return Invalid(detail, index=int(index[1])) if index else Invalid(detail)
