"""JSON whose numbers never pass through a float: fractions are `Decimal`s."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NoReturn


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal, parse_constant=_refuse)


def dumps(value: object) -> str:
    """Compact JSON. The standard encoder has no way to write a `Decimal` as a number."""
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise TypeError("the keys of a JSON object must be strings")
        return "{" + ",".join(f"{dumps(key)}:{dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    if isinstance(value, Decimal):
        return str(value) if value.is_finite() else _refuse(value)
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _refuse(constant: object) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")
