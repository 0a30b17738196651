"""JSON Schema keywords whose stock versions are slow on some replies, or inexact."""

from collections.abc import Iterator
from copy import deepcopy
from decimal import Decimal
from fractions import Fraction
from typing import Any

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

from keyvalidation.checks.types.pattern import compiled

BROKEN = "$ref"  # in place of a fault of the reply's
_DATA = ("const", "enum", "default", "examples")
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_Errors = Iterator[jsonschema.ValidationError]


def _matches(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text) is not None


def _pattern(_validator: Any, given: str, instance: Any, _schema: Any) -> _Errors:
    if isinstance(instance, str) and not _matches(given, instance):
        yield jsonschema.ValidationError(f"does not match {given}")


def _pattern_properties(validator: Any, given: Any, instance: Any, _schema: Any) -> _Errors:
    for name, value in instance.items() if isinstance(instance, dict) else ():
        for pattern in (each for each in given if _matches(each, name)):
            yield from validator.descend(value, given[pattern], path=name, schema_path=pattern)


def _additional_properties(validator: Any, given: Any, instance: Any, schema: Any) -> _Errors:
    for name, value in instance.items() if isinstance(instance, dict) else ():
        is_named = name in schema.get("properties", ())
        if is_named or any(_matches(each, name) for each in schema.get("patternProperties", ())):
            continue
        if given is False:
            yield jsonschema.ValidationError(f"the field {name[:80]!r} is not allowed")
        else:
            yield from validator.descend(value, given, path=name)


def _multiple_of(validator: Any, given: float, instance: Any, _schema: Any) -> _Errors:
    """In decimal, where 19.99 is a multiple of 0.01."""
    if validator.is_type(instance, "number") and _exact(instance) % _exact(given):
        yield jsonschema.ValidationError(f"it is not a multiple of {given}")


def _exact(number: float) -> Fraction:
    return Fraction(number if isinstance(number, int) else Decimal(repr(number)))


def _unique_items(_validator: Any, given: bool, instance: Any, _schema: Any) -> _Errors:
    if given and isinstance(instance, list) and len(set(map(_identity, instance))) < len(instance):
        yield jsonschema.ValidationError("it has a member twice")


def _identity(value: Any) -> object:
    """1 is 1.0, but not true. Numbers go as text, since a reply could make their hashes collide."""
    if isinstance(value, dict):
        return frozenset((name, _identity(each)) for name, each in value.items())
    if isinstance(value, list):
        return tuple(map(_identity, value))
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return str(Fraction(value)).encode() if is_number else value


_EXACT = {"pattern": _pattern, "multipleOf": _multiple_of, "uniqueItems": _unique_items}
_ON_NAMES = {
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
}


def _subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, list):
        for each in schema:
            yield from _subschemas(each)
    elif isinstance(schema, dict):
        yield schema
        for name, value in list(schema.items()):
            if name in _BY_NAME and isinstance(value, dict):
                yield from _subschemas(list(value.values()))
            elif name not in _DATA:
                yield from _subschemas(value)


def _validator(shape: dict[str, Any], keywords: dict[str, Any]) -> Any:
    shape = deepcopy(shape)
    for each in _subschemas(shape):
        each.pop("$schema", None)  # it would bring back the stock keywords
    extend: Any = jsonschema.validators.extend
    # An empty registry fetches nothing.
    return extend(jsonschema.Draft202012Validator, keywords)(shape, registry=Registry())


def linear_validator(shape: dict[str, Any]) -> Any:
    """A validator that takes linear time, or None if the schema needs Python's own patterns."""
    schemas = list(_subschemas(shape))
    patterns = [name for each in schemas for name in each.get("patternProperties", ())]
    if patterns and any("unevaluatedProperties" in each for each in schemas):
        return None
    try:
        for pattern in patterns:
            compiled(pattern)
    except ValueError:
        return None
    return _validator(shape, _EXACT | _ON_NAMES)


def first_fault(validator: Any, value: Any) -> str | None:
    try:
        error = next(validator.iter_errors(value), None)
    except (Unresolvable, RecursionError):
        return BROKEN
    return f"{error.json_path[:200]}: {error.message[-200:]}" if error else None


def any_fault(shape: dict[str, Any], value: Any) -> str | None:
    """The first fault by any schema, however long that takes."""
    return first_fault(_validator(shape, _EXACT), value)
