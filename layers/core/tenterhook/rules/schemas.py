"""JSON Schemas for event types."""

import functools
import re
from decimal import Decimal
from typing import Any

from jsonschema import (
    Draft4Validator,
    Draft6Validator,
    Draft7Validator,
    Draft201909Validator,
    Draft202012Validator,
    SchemaError,
    ValidationError,
    validators,
)
from jsonschema.protocols import Validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from tenterhook.errors import Invalid
from tenterhook.rules.data import parse

_LATEST = "https://json-schema.org/schema"
_DRAFTS = {
    "schema": Draft202012Validator,
    "draft/2020-12/schema": Draft202012Validator,
    "draft/2019-09/schema": Draft201909Validator,
    "draft-07/schema": Draft7Validator,
    "draft-06/schema": Draft6Validator,
    "draft-04/schema": Draft4Validator,
}


def _is_integer(_checker: object, value: object) -> bool:
    whole = isinstance(value, Decimal) and value == value.to_integral_value()
    return whole or type(value) is int


@functools.lru_cache(maxsize=256)
def _validator(schema: bytes) -> Validator:
    document = parse(schema, "schema")
    draft = _draft(document)
    exact: Any = validators.extend(  # type: ignore[no-untyped-call]
        draft, type_checker=draft.TYPE_CHECKER.redefine("integer", _is_integer)
    )
    # An empty registry: a `$ref` never makes the service fetch anything.
    validator: Validator = exact(document, registry=Registry())
    return validator


def check_schema(schema: bytes) -> None:
    document = parse(schema, "schema")
    draft = _draft(document)
    try:
        draft.check_schema(document)
        specification = specification_with(draft.ID_OF(draft.META_SCHEMA))
        root = specification.create_resource(document)
        _check_parts(draft, specification, root, Registry().resolver_with_root(root), set())
    except SchemaError as error:
        raise Invalid(f"schema{error.json_path[1:]}: {error.message[:200]}.") from None
    except (Unresolvable, ValueError, TypeError, AttributeError):
        raise Invalid("schema: each `$ref` must point to a schema within this one.") from None
    except (re.error, OverflowError):
        raise Invalid("schema: a pattern is not a valid regular expression.") from None
    except RecursionError:
        raise Invalid("schema: it is nested too deeply.", "too_deep") from None


def check_data(schema: bytes, data: dict[str, Any], field: str) -> None:
    """Name the place and the rule that the data breaks, but never quote a value."""
    try:
        error = next(_validator(schema).iter_errors(data), None)
    except (ArithmeticError, RecursionError, Unresolvable):
        raise Invalid(f"{field}: the type's schema cannot be applied to it.") from None
    if error:
        raise Invalid(f"{field}{error.json_path[1:200]}: {_cause(error)}.", "schema_violation")


def _draft(schema: dict[str, Any]) -> Any:
    # People write a draft's URI with either scheme, and with or without its `#`.
    named = re.fullmatch(r"https?://json-schema\.org/(.+?)#?", str(schema.get("$schema", _LATEST)))
    if named is None or named[1] not in _DRAFTS:
        raise Invalid("schema.$schema: expected the URI of draft 4, 6, 7, 2019-09 or 2020-12.")
    return _DRAFTS[named[1]]


def _check_parts(
    draft: Any, specification: Any, resource: Any, resolver: Any, seen: set[int]
) -> None:
    """What a meta-schema lets through: references that lead nowhere, and draft 4's patterns."""
    schema = resource.contents
    if not isinstance(schema, dict) or id(schema) in seen:
        return
    seen.add(id(schema))
    for pattern in schema.get("patternProperties", ()):
        re.compile(pattern)
    for child in resource.subresources():
        _check_parts(draft, specification, child, resolver.in_subresource(child), seen)
    for reference in (schema[name] for name in ("$ref", "$dynamicRef") if name in schema):
        target = resolver.lookup(reference)
        if id(target.contents) not in seen:
            draft.check_schema(target.contents)
            part = specification.create_resource(target.contents)
            _check_parts(draft, specification, part, target.resolver, seen)


def _cause(error: ValidationError) -> str:
    if error.validator in ("required", "additionalProperties"):
        return error.message[:200]  # These two quote only the names of fields.
    return f"breaks the schema's rule {error.validator}: {str(error.validator_value)[:120]}"
