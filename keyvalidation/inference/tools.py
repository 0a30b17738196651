"""A row's tools in a form that every provider takes, and a reply's calls in the row's own names."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from keyvalidation.checks.calls.transcripts import calls_of
from keyvalidation.content.types import Prompt
from keyvalidation.hashing import digest

# What OpenAI, Anthropic, Bedrock and Gemini all allow.
_TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_PARAMETER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_JSON_TYPES = {
    "object": "dict hashmap map hashtable",
    "array": "tuple list arraylist set queue stack",
    "number": "float double",
    "integer": "int long short byte bigint",
    "string": "str char",
    "boolean": "bool",
    "null": "none",
}
_TYPES = {name: own for own, others in _JSON_TYPES.items() for name in (own, *others.split())}
_SCHEMAS = ("items", "additionalProperties", "not", "anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMAS_BY_NAME = ("properties", "$defs", "definitions")


class SentTools:
    """Tools that need no change are sent as they are."""

    def __init__(self, tools: Any, prompt: Prompt) -> None:
        self._tools = tools if isinstance(tools, list) else []
        functions = [each["function"] for each in self._tools if _is_function(each)]
        called = [call.name for message in prompt for _, call in calls_of(message)]
        self.names = _safe_names([*(each["name"] for each in functions), *called], _TOOL_NAME)
        self._parameters = {
            each["name"]: _safe_names(_properties(each), _PARAMETER_NAME) for each in functions
        }

    def among(self, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return a request's parameters, with its tools as they are sent."""
        sent = [self._sent(each) if _is_function(each) else each for each in self._tools]
        return {**parameters, "tools": sent} if sent else parameters

    def _sent(self, tool: dict[str, Any]) -> dict[str, Any]:
        own = tool["function"]
        function = own | {"name": self.names.get(own["name"], own["name"])}
        if isinstance(given := own.get("parameters"), dict):
            schema = function["parameters"] = (
                {"properties": {}} | _schema(given) | {"type": "object"}
            )
            if names := self._parameters[own["name"]]:
                schema["properties"] = _renamed(schema["properties"], names)
                schema["required"] = [names.get(one, one) for one in schema.get("required", ())]
        return tool | {"function": function}

    def as_sent(self, name: str, arguments: Any) -> dict[str, str]:
        """Return the `function` of a logged call. Providers refuse arguments that are no object."""
        given = arguments if isinstance(arguments, dict) else {"arguments": arguments}
        renamed = _renamed(given, self._parameters.get(name, {}))
        return {
            "name": self.names.get(name, name),
            "arguments": json.dumps(renamed, ensure_ascii=False),
        }

    def as_defined(self, function: Any) -> Any:
        """Return the `function` of a reply's call, in the names that the row has."""
        if not isinstance(function, dict):
            return function
        name = _reversed(self.names).get(function.get("name", ""), function.get("name"))
        if names := self._parameters.get(str(name)):
            with suppress(ValueError, TypeError, AttributeError, KeyError):
                arguments = _renamed(json.loads(function["arguments"]), _reversed(names))
                function = function | {"arguments": json.dumps(arguments, ensure_ascii=False)}
        return function | {"name": name}


def _is_function(tool: Any) -> bool:
    return (
        isinstance(tool, dict) and isinstance(own := tool.get("function"), dict) and "name" in own
    )


def _properties(function: dict[str, Any]) -> list[str]:
    schema = function.get("parameters")
    found = schema.get("properties") if isinstance(schema, dict) else None
    return list(found) if isinstance(found, dict) else []


def _renamed(fields: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in fields.items()}


def _reversed(names: Mapping[str, str]) -> dict[str, str]:
    return {sent: name for name, sent in names.items()}


def _safe_names(names: Iterable[str], allowed: re.Pattern[str]) -> dict[str, str]:
    """Return a new name for each that is not allowed. No two come to the same."""
    taken, found = set(given := list(dict.fromkeys(names))), dict[str, str]()
    for name in (each for each in given if not allowed.fullmatch(each)):
        safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        if safe in taken or not allowed.fullmatch(safe):
            safe = f"_{safe[:54]}_{digest(name)[:8]}"
        taken.add(found.setdefault(name, safe))
    return found


def _schema(given: Any) -> Any:
    """Put JSON Schema's types in place of Python's and Java's. A type that it lacks allows any value."""
    if isinstance(given, list):
        return list(map(_schema, given))
    if not isinstance(given, dict):
        return given
    schema = {name: _schema(each) if name in _SCHEMAS else each for name, each in given.items()}
    for name in (each for each in _SCHEMAS_BY_NAME if isinstance(given.get(each), dict)):
        schema[name] = {field: _schema(each) for field, each in given[name].items()}
    schema.pop("optional", None)
    if not isinstance(schema.get("required", []), list):
        del schema["required"]
    if isinstance(written := schema.get("type"), str):
        schema["type"] = _TYPES.get(re.split(r"[\[<,]", written)[0].strip().lower())
        if not schema["type"]:
            del schema["type"]
    return {"items": {}} | schema if schema.get("type") == "array" else schema
