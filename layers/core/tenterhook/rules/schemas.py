"""JSON Schemas for event types."""

import functools
from decimal import Decimal
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from tenterhook.errors import Invalid
from tenterhook.rules.data import parse


def _is_integer(_checker: object, value: object) -> bool:
    whole = isinstance(value, Decimal) and value == value.to_integral_value()
    return whole or type(value) is int


@functools.lru_cache(maxsize=256)
def _validator(schema: bytes) -> Validator:
    document = parse(schema, "schema")
    draft: Any = validators.validator_for(document, Draft202012Validator)
    exact: Any = validators.extend(  # type: ignore[no-untyped-call]
        draft, type_checker=draft.TYPE_CHECKER.redefine("integer", _is_integer)
    )
    # An empty registry: a `$ref` never makes the service fetch anything.
    validator: Validator = exact(document, registry=Registry())
    return validator


def check_schema(schema: bytes) -> None:
    document = parse(schema, "schema")
    try:
        if not isinstance(document.get("$schema", ""), str):
            raise Invalid("schema.$schema: expected a string.")
        type(_validator(schema)).check_schema(document)
        root = DRAFT202012.create_resource(document)
        _follow_references(root, Registry().resolver_with_root(root))
    except SchemaError as error:
        raise Invalid(f"schema{error.json_path[1:]}: {error.message[:200]}.") from None
    except (Unresolvable, ValueError):
        raise Invalid("schema: each `$ref` must point to a place within the schema.") from None


def check_data(schema: bytes, data: dict[str, Any], field: str) -> None:
    """Name the place and the rule that the data breaks, but never quote a value."""
    try:
        error = next(_validator(schema).iter_errors(data), None)
    except (ArithmeticError, RecursionError, Unresolvable):
        raise Invalid(f"{field}: the type's schema cannot be applied to it.") from None
    if error:
        raise Invalid(f"{field}{error.json_path[1:200]}: {_cause(error)}.", "schema_violation")


def _follow_references(resource: Any, resolver: Any) -> None:
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        resolver.lookup(resource.contents["$ref"])
    for child in resource.subresources():
        _follow_references(child, resolver.in_subresource(child))


def _cause(error: ValidationError) -> str:
    if error.validator in ("required", "additionalProperties"):
        return error.message[:200]  # These two quote only the names of fields.
    return f"breaks the schema's rule {error.validator}: {str(error.validator_value)[:120]}"
