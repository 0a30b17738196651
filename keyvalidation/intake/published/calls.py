"""Keys that are tool calls, as BFCL, DeepEval and the providers write them."""

import json
from collections.abc import Collection
from typing import Any

from keyvalidation.checks.calls.listed import listed_calls
from keyvalidation.checks.types.tool_calls import NO_CALL
from keyvalidation.intake.published.keys import Key, Notation
from keyvalidation.intake.reading.records import as_literal, column_form

_DEEPEVAL_ARGUMENTS = ("input_parameters", "inputParameters")
_DEEPEVAL_FIELDS = {"name", "description", "reasoning", "output", "type", *_DEEPEVAL_ARGUMENTS}
_DEEPEVAL_COLUMNS = ("expected_tools", "expectedtools")


def calls_key(value: Any, column: str, tools: Collection[str]) -> Key | None:
    """Return the key, if it is written in one of these ways. `tools` names those of its row."""
    given, is_named = as_literal(value), column_form(column) in _DEEPEVAL_COLUMNS
    if not isinstance(given, list):
        return None
    if not given:
        return Key(NO_CALL, Notation.NO_CALL) if tools or is_named else None
    if is_named and all(isinstance(each, str) for each in given):
        given = [{"name": each} for each in given]
    if not all(isinstance(each, dict) for each in given):
        return None
    if (listed := listed_calls(given)) and all(each["name"] in tools for each in listed):
        return Key(json.dumps(listed, ensure_ascii=False), Notation.BFCL)
    is_sure = is_named or any(each.keys() & _DEEPEVAL_ARGUMENTS for each in given)
    if is_sure and all("name" in each and each.keys() <= _DEEPEVAL_FIELDS for each in given):
        calls = [
            (each["name"], each.get("input_parameters") or each.get("inputParameters"))
            for each in given
        ]
        return _key(calls, Notation.DEEPEVAL)
    functions = [each.get("function") for each in given]
    if tools and all(
        isinstance(each, dict) and {"name", "arguments"} <= each.keys() for each in functions
    ):
        return _key(
            [(each["name"], as_literal(each["arguments"]) or {}) for each in functions], None
        )
    return None


def _key(calls: list[tuple[Any, Any]], notation: Notation | None) -> Key:
    written = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return Key(json.dumps(written, ensure_ascii=False), notation)
