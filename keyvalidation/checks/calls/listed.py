"""BFCL's way to write a key: [{tool: {argument: [allowed values]}}]."""

from typing import Any

from keyvalidation.checks.calls.matching import ONE_OF, OPTIONAL


def listed_calls(value: Any) -> list[dict[str, Any]] | None:
    """Return the calls as a check expects them, if the value has that layout."""
    if not isinstance(value, list) or not all(map(_is_call, value)):
        return None
    return [
        {"name": name, "arguments": _allowed(own)} for each in value for name, own in each.items()
    ]


def _is_call(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and _lists_values(*value.values())


def _lists_values(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(each, list) for each in value.values())


def _allowed(value: Any) -> Any:
    """BFCL lists the allowed values of each field, at any depth. With "" among them, it may be left out."""
    if isinstance(value, list):
        return list(map(_allowed, value))
    if not _lists_values(value):
        return value
    fields = {}
    for name, given in value.items():
        values = [_allowed(each) for each in given if each != ""]
        if len(values) < len(given) or not given:
            fields[name] = {
                ONE_OF: [*values, ""] if "" in given and not values else values,
                OPTIONAL: True,
            }
        else:
            fields[name] = {ONE_OF: values} if values[1:] else values[0]
    return fields
