"""Calls written as Python, such as [get_rain(city="Oslo")]. They are parsed, and never run."""

import ast
import json
import re
import warnings
from typing import Any

from keyvalidation.checks.calls.call import ToolCall
from keyvalidation.checks.reading.embedded_json import parse
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.wording import encodable

_MOST_CHARACTERS, _MOST_STARTS, _MOST_ENDS = 50_000, 20, 20
# Only a call that starts a line counts. One inside a sentence is talk about it.
_START = re.compile(
    r"(?:^|<\|\w{1,20}\|>|<tool_call>)[ \t`*]*+(?:(?i:answer)\W{1,3} *`*)?"
    r"(?=\[?\s{0,200}+[A-Za-z_][\w.]*+\()",
    re.MULTILINE,
)
_END = re.compile(r"[)\]](?=[ \t`*;.]*+(?:\r?\n|<|\Z))")
_DENIED = re.compile(
    r"(?:\bnot|n't|\bnever|\bavoid)\b[^.!?\n]{0,40}\s*(?:```\w*\s*)?\Z", re.IGNORECASE
)
_JSON_WORDS = {"true": True, "false": False, "null": None}


def python_calls(text: str) -> list[ToolCall]:
    calls, read_to = list[ToolCall](), 0
    starts = _START.finditer(text) if len(text) <= _MOST_CHARACTERS else ()
    failures = 0
    for start in (each.end() for each in starts):
        if start < read_to:
            continue
        if not (found := _expression_at(text, start)):
            if (failures := failures + 1) >= _MOST_STARTS:
                break
            continue
        node, read_to = found
        if not _DENIED.search(text[max(start - 80, 0) : start]):
            calls += _calls_of(node, (start, read_to))
    return calls


def _expression_at(text: str, start: int) -> tuple[ast.expr, int] | None:
    """Return the expression that runs from here to the end of a line, and where it ends."""
    for tried, end in enumerate(_END.finditer(text, start)):
        if tried >= _MOST_ENDS:
            break
        try:
            with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
                return ast.parse(text[start : end.end()], mode="eval").body, end.end()
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def _calls_of(node: ast.expr, span: tuple[int, int]) -> list[ToolCall]:
    if isinstance(node, ast.List | ast.Tuple):
        return [call for each in node.elts for call in _calls_of(each, span)]
    if not isinstance(node, ast.Call):
        return []
    try:
        # Gemini writes print(default_api.get_rain(city="Oslo")).
        if (name := ast.unparse(node.func).removeprefix("default_api.")) == "print":
            return [call for each in node.args for call in _calls_of(each, span)]
        if node.args or not all(each.arg for each in node.keywords):
            raise Unreadable("the call gives arguments without their names")
        arguments = {each.arg: _value(each.value) for each in node.keywords}
        return [ToolCall(name, parse(encodable(json.dumps(arguments, ensure_ascii=False))), span)]
    except (ValueError, TypeError, RecursionError):
        raise Unreadable("the call's arguments are not values that JSON can hold") from None


def _value(node: ast.expr) -> Any:
    """Anything that is no literal, such as a variable's name, stands as its own text."""
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return list(map(_value, node.elts))
    if isinstance(node, ast.Dict):
        return {
            key and _value(key): _value(each)
            for key, each in zip(node.keys, node.values, strict=True)
        }
    try:
        return ast.literal_eval(node)
    except ValueError:
        return _JSON_WORDS.get(source := ast.unparse(node), source)
